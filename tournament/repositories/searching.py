"""Plans the search: the functions that the candidates change, and the tests that call them."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from forge.search.changes import FileChanges, changes_in, public_callers
from forge.search.definitions import definitions, function_of, parse, types_of
from forge.search.literals import literals_of
from forge.search.plan import Function, SearchPlan
from forge.search.recording import recording_command
from forge.search.written import called_name, calls_in, written_calls
from sandbox.jobs import Command
from tournament.domain.decision import Decision
from tournament.errors import InputError
from tournament.repositories.entry_points import EntryPoints
from tournament.repositories.suites.runners import Runner, find_runner
from tournament.repositories.suites.tree import Tree

_MOST_FUNCTIONS = 12
_MOST_TEST_FILES = 3
_SCRIPTS = re.compile(r"(.*/)?(setup|noxfile|manage|__main__)\.py|docs?/.*")
_DJANGO = """\
import django, django.conf
django.conf.settings.configure(SECRET_KEY="search", INSTALLED_APPS={})
django.setup()
"""


def plan_search(decision: Decision) -> SearchPlan | None:
    """For a decision that runs a base's tests, if its candidates change any Python."""
    checks = (one.check for one in decision.criteria if one.check and one.check.against_base)
    tests = next((one.test.command for one in checks if isinstance(one.test, Command)), None)
    if not decision.base or not tests:
        return None
    base = Tree.of(Path(decision.base.tree.path))
    trees = {
        one.id: base.changed_by(one.program)
        for one in decision.candidates
        if one.program and one.program.base and not one.reference
    }
    changed = {p for t in trees.values() for p in t.changes if not t.is_for_tests(p)}
    paths = [p for p in sorted(changed) if p.endswith(".py") and not base.is_for_tests(p)]
    try:
        return _plan(base, trees, paths, tests) if paths else None
    except RecursionError:
        return SearchPlan(skipped=dict.fromkeys(paths, "some of the code is nested too deeply"))


def _plan(base: Tree, trees: Mapping[str, Tree], paths: Sequence[str], tests: str) -> SearchPlan:
    functions: dict[str, Function] = {}
    lines: dict[str, dict[str, tuple[int, ...]]] = {name: {} for name in trees}
    changed: dict[str, dict[str, dict[str, tuple[int, ...]]]] = {name: {} for name in trees}
    skipped, same_state, entry_points = {}, True, EntryPoints(base)
    for path in paths:
        versions = {name: tree.text(path) for name, tree in trees.items()}
        for name in (name for name in trees if versions[name] != base.text(path)):
            changed[name][path] = {}
        if not _module(base, path) or _SCRIPTS.fullmatch(path):
            skipped[path] = "it is not a module to import"
            continue
        if not all(map(parse, (base.text(path), *versions.values()))):
            skipped[path] = "the Python that runs tournament cannot parse it"
            versions = {name: text for name, text in versions.items() if parse(text)}
        changes = changes_in(base.text(path), versions)
        skipped |= changes.skipped
        same_state &= changes.same_state
        literals = literals_of([base.text(path), *versions.values()], changes.changed)
        own = [
            one.model_copy(update={"literals": literals})
            for one in _functions(base, path, changes, entry_points)
        ]
        functions = {one.key: one for one in own} | functions
        if not own and not changes.skipped and any(changes.changed):
            skipped.setdefault(path, "no public function there reaches what is changed")
        for name, numbers in changes.lines.items():
            lines[name] |= {path: numbers} if numbers else {}
            changed[name][path] = changes.functions[name]
    chosen = sorted(functions.values(), key=lambda one: one.name.rpartition(".")[2][0] == "_")
    for one in chosen[_MOST_FUNCTIONS:]:
        skipped[one.name] = f"only {_MOST_FUNCTIONS} functions are searched"
    chosen = chosen[:_MOST_FUNCTIONS]
    files = _test_files(base, chosen)
    sources = {one.path: base.text(one.path) for one in chosen}
    command = _runner(base, tests).only(files) if files else None
    return SearchPlan(
        functions=tuple(_with_written_calls(base, trees, chosen, files)),
        types={one.module: types_of(parse(sources[one.path])) for one in chosen},
        lines=lines,
        changed=changed,
        skipped=skipped,
        recording=recording_command(command, sources, chosen) if command else None,
        same_state=same_state,
        setup=_django_setup(chosen) if "django/__init__.py" in base.paths else "",
    )


def _django_setup(functions: Sequence[Function]) -> str:
    """Little of Django itself can be called without settings."""
    contrib = any(one.module.startswith("django.contrib.") for one in functions)
    apps = ["django.contrib.contenttypes", "django.contrib.auth"] if contrib else []
    return _DJANGO.format(apps)


def _functions(
    base: Tree, path: str, changes: FileChanges, entry_points: EntryPoints
) -> Iterator[Function]:
    found = entry_points.reaching(path, changes.changed)
    found = [(p, one) for p, one in found if _module(base, p) and not _SCRIPTS.fullmatch(p)]
    found += [(path, one) for one in changes.reached.values()]
    pure = PurePosixPath(path)
    if pure.stem.startswith("_") and pure.stem != "__init__":
        # What a private module offers is called by the modules beside it.
        names = {part for name in changes.reached for part in name.split(".") if part[0] != "_"}
        beside = (p for p in sorted(base.paths - {path}) if PurePosixPath(p).parent == pure.parent)
        for other in (p for p in beside if p.endswith(".py") and not base.is_for_tests(p)):
            if pure.stem in (text := base.text(other)) and (tree := parse(text)):
                aliases = (one for one in ast.walk(tree) if isinstance(one, ast.alias))
                known = names | {one.asname for one in aliases if one.asname and one.name in names}
                found += [(other, one) for one in public_callers(known, definitions(tree))]
    constants = tuple(dict.fromkeys(changes.constants))
    for where, one in found:
        function = function_of(one, where, _module(base, where))
        if where == path and (uses := changes.uses.get(one.name)) and "locals" not in uses:
            marked = (
                p.model_copy(update={"unused": p.name not in uses}) for p in function.parameters
            )
            function = function.model_copy(update={"parameters": tuple(marked)})
        yield function.model_copy(update={"constants": constants})


def _module(base: Tree, path: str) -> str:
    """Empty if the file cannot be imported by name."""
    parts = PurePosixPath(path).with_suffix("").parts
    packages = (
        n for n in range(len(parts)) if "/".join([*parts[: n + 1], "__init__.py"]) in base.paths
    )
    start = next(packages, 0)
    if parts[0] in ("src", "lib") and f"{parts[0]}/__init__.py" not in base.paths:
        start = 1
    names = [part for part in parts[start:] if part != "__init__"]
    return ".".join(names) if all(part.isidentifier() for part in names) else ""


def _runner(base: Tree, tests: str) -> Runner:
    """The project's own, which can run a few files, unless the user gave another command."""
    try:
        runner = find_runner(base)
    except InputError:
        return Runner(tests)
    return runner if runner.command in tests else Runner(tests)


def _test_files(base: Tree, functions: Sequence[Function]) -> list[str]:
    """The few that most likely call the functions, by their names and by what they mention."""
    texts = {path: base.text(path) for path in base.test_modules} if functions else {}
    scores = dict.fromkeys(texts, 0.0)
    for one in functions:
        words = {*(part for part in one.name.split(".") if not part.startswith("__")), one.module}
        places = [part.strip("_") for part in one.module.split(".")[-2:]]
        for word in sorted(words):
            using = [path for path, text in texts.items() if word in text]
            for path in using:
                scores[path] += min(texts[path].count(word), 10) ** 0.5 / len(using) ** 0.5
        for path in texts:
            scores[path] += sum(n * (part in path) for n, part in enumerate(places, 1)) / 3
    ranked = sorted(scores, key=lambda path: -scores[path])[:_MOST_TEST_FILES]
    return [path for path in ranked if scores[path] >= scores[ranked[0]] / 3]


def _with_written_calls(
    base: Tree, trees: Mapping[str, Tree], functions: Sequence[Function], files: Sequence[str]
) -> Iterator[Function]:
    """The candidates' own tests come first: they are nearest to what is changed."""
    calls = cache(calls_in)
    for one in functions:
        texts = [
            tree.text(path)
            for tree in trees.values()
            for path in sorted(tree.changes)
            if path == one.path or (path.endswith(".py") and tree.is_for_tests(path))
        ]
        texts += map(base.text, (one.path, *files))
        own = (call for text in texts if called_name(one) in text for call in calls(text))
        yield one.model_copy(update={"written": written_calls(one, own)})
