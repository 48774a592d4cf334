"""What examiners and referees read of the project and the candidates."""

import ast
import difflib
import posixpath
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping

from forge.context import Context
from forge.definitions import WORD, Definition, definitions, is_test, lines_of, parts, rank
from forge.excerpts import choose
from forge.listings import listings
from sandbox.jobs import File, Program
from tournament.phases.candidates import anonymous
from tournament.phases.examining.blinding import without_appeals, without_remarks
from tournament.phases.examining.subject import Subject

MOST_CANDIDATES = 8
MAX_TEST = 6_000
MAX_DOCS = 6_000
_MAX_DOCUMENTS = 12_000
_LONGEST_PARAGRAPH = 1_200
_MOST_PARAGRAPHS = 12
_NOT_CODE = re.compile(r"\.txt$|(^|/)(benchmarks?|examples?)/")
_PATH = re.compile(r"[\w./-]+")
_PROSE = re.compile(r"(?i)\.(md|rst|adoc|txt)$")
_COMMON = 40
"""A name in more paragraphs than this says nothing of which matter."""


def changes(subject: Subject) -> dict[str, str]:
    """By alias, the code of those still in the field. The best placed come first, if many are."""
    ranked = [a for a in subject.evidence.ruling.ranking if a in subject.contenders]
    ranked += sorted(subject.contenders.keys() - {*ranked})
    field = anonymous([subject.contenders[name] for name in ranked[:MOST_CANDIDATES]])
    programs = [_bare(one.program, subject.files) for one in field.values() if one.program]
    texts = listings(programs, subject.decision.context)
    return dict(zip(field, map(without_appeals, texts), strict=True))


def _bare(program: Program, base: Mapping[str, File]) -> Program:
    """Without what its author says of it: comments, and a change's own tests and prose."""
    files = {}
    for path, file in program.files.items():
        if path.endswith(".py"):
            file = File.of(without_remarks(file.text, base[path].text if path in base else ""))
        if not (program.base and rank(path) in (1, 2)):
            files[path] = file
    return program.model_copy(update={"files": files})


def surroundings(subject: Subject) -> dict[str, str]:
    """By path, the base's code that the task names or the candidates change, and a nearby test."""
    if not subject.decision.base:
        context: Context = subject.decision.context
        return {p: one.text for p, one in context.excerpts().items() if one.kind != "outline"}
    code = {p: f for p, f in subject.files.items() if not rank(p) and not _NOT_CODE.search(p)}
    names = " ".join(f"`{one.full_name}`" for _, one in _changed_definitions(subject))
    chosen = choose(code, "\n".join([subject.task, names, *map("`{}`".format, subject.changed)]))
    shown = {path: file.text for path, file in code.items()}
    if chosen is not None:
        shown = {path: one.text for path, one in chosen.items() if one.kind != "outline"}
    own = subject.decision.context.excerpts()
    return shown | _nearby_test(subject) | {p: one.text for p, one in own.items() if one.text}


def _changed_definitions(subject: Subject) -> list[tuple[str, Definition]]:
    """The base's innermost definitions in which some contender changes a line."""
    found: dict[tuple[str, Definition], None] = {}
    for path in (path for path in subject.changed if path.endswith(".py")):
        before, touched = lines_of(subject.files[path].text), set[int]()
        for one in subject.contenders.values():
            if one.program and path in one.program.files:
                matcher = difflib.SequenceMatcher(
                    None, before, lines_of(one.program.files[path].text)
                )
                for tag, start, end, _, _ in matcher.get_opcodes():
                    touched.update((range(start, end) or [start - 1]) if tag != "equal" else ())
        defined = [one for one in definitions("\n".join(before)) if one.name != "import"]
        for line in sorted(touched):
            if around := [one for one in defined if line in one.lines]:
                found[path, min(around, key=lambda one: len(one.lines))] = None
    return list(found)


def _names(subject: Subject) -> set[str]:
    changed = _changed_definitions(subject)
    names = {name for _, one in changed for name in (one.name, one.owner) if name}
    return {name for name in names if not name.startswith("__")}


def _nearby_test(subject: Subject) -> dict[str, str]:
    """The imports, set-up and likeliest tests of one file: how this code is put to work."""
    stems = {posixpath.basename(path).removesuffix(".py") for path in subject.changed}
    names = _names(subject) | {word for word in WORD.findall(subject.task) if _like_code(word)}
    tests = {p: f.text for p, f in subject.files.items() if p.endswith(".py") and is_test(p)}
    words = {p: names & {*WORD.findall(text)} for p, text in tests.items() if "def test" in text}
    rarity = {name: 1 / (1 + sum(name in own for own in words.values())) for name in names}

    def promise(path: str) -> float:
        named = any(stem in re.split(r"[/.]|test_", path) for stem in stems)
        return sum(rarity[name] for name in sorted(words[path])) + named / 4

    if not words or not promise(path := max(words, key=promise)):
        return {}
    lines, chosen = lines_of(tests[path]), set[int]()

    def order(one: Definition) -> tuple[bool, float]:
        sets_up = one.name == "import" and one.lines[0] < 60
        return not sets_up, -sum(rarity[name] for name in sorted(one.uses & names))

    defined = definitions(tests[path])
    for one in sorted(defined, key=order):
        if one.name == "import" or (one.is_function and one.uses & names):
            fixtures = [d for d in defined if d.owner == one.owner and d.name.startswith("setUp")]
            more = chosen.union(one.heading, one.lines, *(d.lines for d in fixtures))
            if sum(len(lines[n]) + 1 for n in more) <= MAX_TEST:
                chosen = more
    return {path: parts(lines, chosen)} if chosen else {}


def _like_code(word: str) -> bool:
    return len(word) > 3 and bool(re.search(r"_|[a-z][A-Z]", word))


def documentation(subject: Subject) -> list[str]:
    """The user's documents, the docstrings of what is changed, and the paragraphs that name it."""
    documents = list(_documents(subject))
    found = list(_docstrings(subject))
    names = _names(subject) | {word for word in WORD.findall(subject.task) if _like_code(word)}
    paragraphs = {
        text.strip(): own
        for path, file in subject.files.items()
        if rank(path) == 2 and not re.search(r"(?i)release|change(s|log)|history|news", path)
        for text in re.split(r"\n\s*\n", file.text)
        if 60 < len(text) <= _LONGEST_PARAGRAPH and (own := names & {*WORD.findall(text)})
    }
    counts = {name: sum(name in own for own in paragraphs.values()) for name in names}

    def promise(text: str) -> float:
        return sum(1 / counts[name] for name in sorted(paragraphs[text]) if counts[name] < _COMMON)

    found += sorted(filter(promise, paragraphs), key=promise, reverse=True)[:_MOST_PARAGRAPHS]
    shown, room = [], MAX_DOCS
    for text in found:
        if len(text) <= room and not any(text in whole for whole in documents):
            shown.append(text)
            room -= len(text)
    return [without_appeals(text) for text in (*documents, *shown)]


def _documents(subject: Subject) -> Iterator[str]:
    """Prose that the task names or `--context` sent. It may say which inputs are valid."""
    mentioned = {word.rstrip(".").removeprefix("./") for word in _PATH.findall(subject.task)}
    given = subject.decision.context.excerpts()
    texts = {
        path: file.text
        for path, file in subject.files.items()
        if any(path == word or path.endswith(f"/{word}") for word in mentioned if "." in word)
    }
    texts = dict(sorted(texts.items(), key=lambda one: one[0].count("/")))
    for path, one in given.items():
        if rank(path) == 2 and one.kind != "outline":
            texts.setdefault(path, one.text)
    room = _MAX_DOCUMENTS
    for path, text in texts.items():
        if _PROSE.search(path) and text and room > 0:
            yield f"{path}{', its beginning' * (len(text) > room)}:\n{text[:room]}"
            room -= len(text)


def _docstrings(subject: Subject) -> Iterator[str]:
    for path, one in _changed_definitions(subject):
        lines = lines_of(subject.files[path].text)[one.lines.start : one.lines.stop]
        try:
            with warnings.catch_warnings(action="ignore"):
                node = ast.parse(textwrap.dedent("\n".join(lines))).body[0]
        except (SyntaxError, ValueError, IndexError):
            continue
        documented = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        if documented and (text := ast.get_docstring(node)):  # type: ignore[arg-type]
            yield f"{one.full_name}: {text[: MAX_DOCS // 3]}"
