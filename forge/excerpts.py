"""Chooses what a model is shown of files that are too long to send whole."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache

from forge.context import Excerpt
from forge.definitions import (
    GAP,
    WORD,
    Definition,
    definitions,
    is_test,
    lines_of,
    parts,
    rank,
    shares,
)
from sandbox.jobs import File

MAX_SHOWN = 30_000
"""Characters in one prompt, with the tags around them."""
_TAGS = 80
_MOST_DATA_FILES = 12
_MOST_PARSED = 60
_OUTLINE_OF_ONE = 600
_AROUND_A_MENTION = range(-3, 40)
_DATA = re.compile(r"(?i)\.(csv|tsv|json|jsonl|ndjson|xml|log|txt|dat|sql|ya?ml|html?)$")
_LIKE_CODE = re.compile(r"`([^`]+)`|([\w.]+)\(|(\w*_\w+|\w+\.\w[\w.]*|\w*[a-z][A-Z]\w*)")
_REACHED = re.compile(r"\.(\w+)|\bimport[ \t]+(\([^)]*\)|.*)")
_PIECE = re.compile(r"[A-Z]?[a-z]{3,}")

Found = tuple[str, Definition]


def choose(files: Mapping[str, File], question: str) -> dict[str, Excerpt] | None:
    """None if all fit whole.

    Otherwise the definitions that the question names, what they use, their tests, the beginnings
    of data files, and an outline of the rest.
    """
    texts = {path: "" if b"\0" in file.data else file.text for path, file in files.items()}

    def size(paths: Iterable[str]) -> int:
        return sum(len(texts[path]) + len(path) + _TAGS for path in paths)

    if size(texts) <= MAX_SHOWN:
        return None
    data = [p for p in texts if texts[p] and _DATA.search(p) and (rank(p) < 2 or p in question)]
    data = [path for path in data if "requirements" not in path]
    code = [path for path in texts if texts[path] and path not in data]
    data.sort(
        key=lambda path: (posixpath.basename(path) not in question, rank(path), path.count("/"))
    )
    if size(code) <= MAX_SHOWN * 0.8:
        shown = {path: Excerpt(kind="whole", text=texts[path]) for path in code}
        for_data = MAX_SHOWN * 0.9 - size(code)
    else:
        shown = _Selection({path: texts[path] for path in code}, question).excerpts()
        for_data = MAX_SHOWN * 0.15
    sizes = {path: size([path]) for path in data[:_MOST_DATA_FILES]}
    for path, share in shares(sizes, int(for_data)).items():
        if text := texts[path][: max(0, share - len(path) - _TAGS)]:
            shown[path] = Excerpt(kind="whole" if text == texts[path] else "beginning", text=text)
    room = MAX_SHOWN - sum(len(one.text) + len(path) + _TAGS for path, one in shown.items())
    return shown | dict(_outline(texts, shown, question, room))


def named_in(files: Mapping[str, File], source: str, room: int) -> dict[str, Excerpt]:
    """The definitions in `files` that the Python code in `source` imports, or reaches by a dot."""
    reached = " ".join(map(" ".join, _REACHED.findall(source)))
    selection = _Selection({p: f.text for p, f in files.items() if p.endswith(".py")}, source)
    selection.add_all(selection.named(set(WORD.findall(reached))), room)
    return selection.chosen()


class _Selection:
    def __init__(self, texts: Mapping[str, str], question: str) -> None:
        self.texts, self.question = texts, question
        self.words = set(WORD.findall(question))
        self.pieces = _pieces(question)
        self.paths = sorted(texts, key=self._promise)
        self.lines = cache(lambda path: lines_of(texts[path]))
        self.defined = cache(lambda path: definitions(texts[path]) if path.endswith(".py") else [])
        self.picked: dict[str, set[int]] = {}

    def excerpts(self) -> dict[str, Excerpt]:
        marked = " ".join(map(" ".join, _LIKE_CODE.findall(self.question)))
        dotted = [word.strip(".") for word in marked.split()]
        files = [path for path in self.paths if any(_is_called(path, word) for word in dotted)]
        # In shop.money.total, only the last is a definition's name.
        steps = {step for path in files for step in path.removesuffix(".py").split("/")}
        names = set(WORD.findall(marked)) - steps | {word for word in dotted if word in steps}
        named = self.named(names)
        placed = {one.name for path, one in named if path in files}
        named = [(path, one) for path, one in named if path in files or one.name not in placed]
        room = self.add_all(named, MAX_SHOWN * 0.45)
        for path in files if not named else ():
            room -= self._add(path, range(len(self.lines(path))), room)
        if named:
            # A long plain word, such as humanize, may be a name too.
            plain = self.named({word for word in self.words if len(word) > 7} - names)
            room -= (part := room / 3) - self.add_all(plain[:3], part)
            named += plain[:3]
        if not self.picked:
            room = self._mentions(names, room)
        if not self.picked:
            named = self.named(self.words) + self._alike()
            room = self.add_all(named, room)
        named = [(path, one) for path, one in named if one.lines[0] in self.picked.get(path, ())]
        room = self.add_all(self._used_by(named), room / 2 + MAX_SHOWN * 0.15)
        self.add_all(self._tests_of(named), min(room, MAX_SHOWN * 0.05) + MAX_SHOWN * 0.1)
        if not named:
            self._beginnings(files or self.paths)
        return self.chosen()

    def chosen(self) -> dict[str, Excerpt]:
        return {
            path: Excerpt(kind="whole", text=self.texts[path])
            if len(numbers) == len(self.lines(path))
            else Excerpt(kind="parts", text=parts(self.lines(path), numbers))
            for path, numbers in self.picked.items()
        }

    def named(self, names: Collection[str]) -> list[Found]:
        """`Arrow.span` means the method: neither all of its class, nor another class's `span`."""
        found = [
            (path, one)
            for path, one in self._defining(names)
            if not is_test(path) or one.name.startswith(("test_", "Test"))
        ]
        exact = [one for _, one in found if one.owner and one.owner in self.words]
        owners, methods = {one.owner for one in exact}, {one.name for one in exact}
        found = [
            (path, one)
            for path, one in found
            if one in exact or (one.name not in owners and not (one.owner and one.name in methods))
        ]
        return sorted(found, key=lambda it: (it[1] not in exact, bool(it[1].owner)))

    def add_all(self, found: Iterable[Found], room: float) -> float:
        """Returns the room that is left. A class that does not fit is shown by its members."""
        for path, one in found:
            imports = [
                number
                for other in self.defined(path)
                if other.name == "import" and other.uses & one.uses
                for number in other.lines
            ]
            opening = [*one.heading, *imports]
            if cost := self._add(path, [*opening, *one.lines], room):
                room -= cost
            elif members := [m for m in self.defined(path) if m.owner == one.name]:
                members.sort(key=lambda m: (-self._likeness(m), m.name != "__init__"))
                room -= (part := room / 2) - self.add_all(((path, m) for m in members), part)
            elif not self.picked:
                room -= self._add(path, self._first(path, one.lines, room), room)
        return room

    def _add(self, path: str, numbers: Iterable[int], room: float) -> int:
        """What the lines cost, or 0 if they do not fit."""
        new, lines = set(numbers) - self.picked.get(path, set()), self.lines(path)
        cost = sum(len(lines[n]) + 1 + (len(GAP) + 1) * (n - 1 not in new) for n in new)
        cost += (len(path) + _TAGS) * (path not in self.picked)
        if not new or cost > room:
            return 0
        self.picked.setdefault(path, set()).update(new)
        return cost

    def _first(self, path: str, numbers: range, room: float) -> range:
        room -= len(path) + 2 * _TAGS
        for count, number in enumerate(numbers):
            if (room := room - len(self.lines(path)[number]) - 1) < 0:
                return numbers[:count]
        return numbers

    def _promise(self, path: str) -> tuple[int, int, int, str]:
        return rank(path), -len(_pieces(path) & self.pieces), path.count("/"), path

    def _likeness(self, one: Definition) -> int:
        return len(_pieces(one.name) & self.pieces)

    def _matching(self, pattern: str, paths: Iterable[str]) -> list[str]:
        """A search is far quicker than a parse, so it says which files are worth one."""
        search = re.compile(pattern, re.MULTILINE).search
        return [path for path in paths if search(self.texts[path])][:_MOST_PARSED]

    def _defining(self, names: Collection[str]) -> Iterator[Found]:
        words = "|".join(sorted(names))
        pattern = rf"(?:def|class) (?:{words})\b|\n(?:{words}) ?[:=]"
        python = [path for path in self.paths if path.endswith(".py")]
        for path in self._matching(pattern, python) if names else ():
            for one in self.defined(path):
                if one.name in names and one.name != "import":
                    yield path, one

    def _alike(self) -> list[Found]:
        paths = [path for path in self.paths[:_MOST_PARSED] if not rank(path)]
        found = [(p, one) for p in paths for one in self.defined(p) if self._likeness(one)]
        return sorted(found, key=lambda it: -self._likeness(it[1]))

    def _mentions(self, names: Collection[str], room: float) -> float:
        """For other languages: the lines from where a name seems to be defined."""
        pattern = rf"^[ \t]*(?:[\w<>\[\]*&:,()]+ ){{1,6}}\*?(?:{'|'.join(sorted(names))})\b"
        others = [path for path in self.paths if rank(path) < 2 and not path.endswith(".py")]
        for path in self._matching(pattern, others) if names else ():
            lines = self.lines(path)
            for at in (n for n, line in enumerate(lines) if re.match(pattern, line)):
                around = (at + step for step in _AROUND_A_MENTION)
                room -= self._add(path, (n for n in around if 0 <= n < len(lines)), room)
        return room

    def _beginnings(self, paths: list[str]) -> None:
        """With no definition to go by, the likeliest files share the room that is left."""
        room = MAX_SHOWN * 0.75 - sum(
            len(one.text) + len(path) + _TAGS for path, one in self.chosen().items()
        )
        sizes = {p: len(self.texts[p]) + len(p) + 3 * _TAGS for p in paths[:6]}
        for path, share in shares(sizes, int(room)).items():
            self._add(path, self._first(path, range(len(self.lines(path))), share), share)

    def _used_by(self, named: list[Found]) -> list[Found]:
        """Those of the same file or class, and those that the file imports. Short ones first."""
        found, imported = [], set[str]()
        for path, one in named:
            for other in self.defined(path):
                if other.name == "import":
                    imported |= other.uses & one.uses
                elif other.name in one.uses and other.owner in ("", one.owner):
                    found.append((path, other))
        uses = {name for _, one in named for name in one.uses}
        modules = [path for path in self.paths if _stem(path) in imported][:_MOST_PARSED]
        outside = [(p, one) for p in modules for one in self.defined(p) if one.name in uses]
        outside += self._defining(imported)
        found += [(path, one) for path, one in outside if not one.owner and not is_test(path)]
        return sorted(dict.fromkeys(found), key=lambda it: len(it[1].lines))

    def _tests_of(self, named: list[Found]) -> list[Found]:
        names = {one.name for _, one in named}
        tests = filter(is_test, self.paths) if names else ()
        found = [
            (path, one)
            for path in self._matching("|".join(sorted(names)), tests)
            for one in self.defined(path)
            if one.is_function and one.uses & names
        ]
        return sorted(found, key=lambda it: not any(name in it[1].name for name in names))


def _outline(
    texts: Mapping[str, str], shown: Collection[str], question: str, room: int
) -> Iterator[tuple[str, Excerpt]]:
    """Paths get up to half of the room, and the names that they define get the rest."""
    near, pieces = {posixpath.dirname(path) for path in shown}, _pieces(question)

    def order(path: str) -> tuple[int, bool, int, str]:
        return rank(path), posixpath.dirname(path) not in near, -len(_pieces(path) & pieces), path

    room -= 3 * _TAGS
    paths, half = [], room // 2
    for path in sorted(texts.keys() - {*shown}, key=order):
        if (room := room - len(path) - 3) < half:
            break
        paths.append(path)
    for path in paths:
        text = ""
        if path.endswith(".py") and room > _OUTLINE_OF_ONE:
            names = re.findall(r"^(?:async def|def|class) ([^\W_]\w*)", texts[path], re.MULTILINE)
            text = ", ".join(dict.fromkeys(names))
            if len(text) > _OUTLINE_OF_ONE:
                text = text[: _OUTLINE_OF_ONE - 5].rpartition(" ")[0] + " ..."
        room -= len(text)
        yield path, Excerpt(kind="outline", text=text)


def _pieces(text: str) -> set[str]:
    """The beginnings of words, so that `parser` meets `parse_date`."""
    return {piece.lower()[:5].removesuffix("s") for piece in _PIECE.findall(text)}


def _is_called(path: str, word: str) -> bool:
    """Whether `word` is the file's name, or holds its module's dotted name."""
    module = ".".join(path.removesuffix(".py").split("/")[-2:])
    return posixpath.basename(path) == word or ("." in module and f".{module}." in f".{word}.")


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".py")
