"""`tournament cache`."""

from typing import Annotated

from typer import Option

from tournament.cli import flags
from tournament.common.safe_text import plain
from tournament.errors import InputError


def _amount(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 3)
    return f"{size / 1024**power:,.1f} {' KMG'[power]}iB" if power else f"{size:,} B"


def cache(
    prune: Annotated[bool, Option("--prune", help="Remove all that no run is using.")] = False,
    keep: Annotated[
        str | None, Option(metavar="SIZE", help="With --prune, keep this much of the latest: 5g.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Show or prune the cached cells, environments, images, builds and checkouts."""
    from tournament.library import cache as library

    if keep is not None and not prune:
        raise InputError("--keep says how much --prune leaves. Add --prune.")
    kept = 0 if keep is None else library.parse_size(keep, "--keep")
    usage = library.cache(prune=prune, keep=kept)
    if as_json:
        print(usage.model_dump_json(indent=2))
        return
    print(plain(usage.folder))
    for part in usage.parts:
        print(f"  {part.name:10}{part.count:8,}{_amount(part.size):>13}")
    print(f"  {'total':18}{_amount(usage.size):>13}, of a limit of {_amount(usage.limit)}")
    if prune:
        print(f"Freed {_amount(usage.freed)}.")
    if usage.in_use:
        print(f"In use by a running process, and so never pruned: {usage.in_use:,}.")
    if usage.other_images:
        print(
            f"Images from an earlier release or another cache folder: {usage.other_images:,}. "
            "`docker images tournament-sandbox` lists them, and `docker rmi` removes them."
        )
