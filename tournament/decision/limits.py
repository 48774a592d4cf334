"""How much one program may hold, since its files go into every job and into the record."""

from tournament.errors import InputError

MAX_BYTES = 64 * 2**20
MAX_FILES = 20_000


class Allowance:
    def __init__(self, source: object, remedy: str = "Point 'path' at the part that is needed."):
        self._source, self._remedy = source, remedy
        self._files = self._size = 0

    def take(self, files: int = 0, size: int = 0) -> None:
        self._files += files
        self._size += size
        if self._files > MAX_FILES or self._size > MAX_BYTES:
            raise InputError(
                f"{self._source} is over the limit of {MAX_FILES:,} files and "
                f"{MAX_BYTES // 2**20} MiB for one program. {self._remedy} Large data belongs in "
                "[sandbox] data."
            )


def utf8_name(name: str) -> str:
    try:
        name.encode()
    except UnicodeEncodeError:
        raise InputError(f"The file name {name!a} is not UTF-8. Rename it.") from None
    return name
