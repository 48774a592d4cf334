"""`apply --in-place`: a candidate's functions, in place of those of the user's own module."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile, zip_longest
from pathlib import PurePosixPath

from forge.definitions import lines_of
from sandbox.jobs import File, Program

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Import = ast.Import | ast.ImportFrom


class DoesNotFit(Exception):
    """The message says why, for a person."""


def spliced(program: Program, theirs: Mapping[str, File]) -> tuple[str, File]:
    """The one of `theirs` that defines what the program does, and its new content."""
    if list(program.files) != [program.module]:
        raise DoesNotFit("it is not one Python module")
    new = _Module(program.files[program.module or ""])
    public = {node.name for node in new.body if isinstance(node, _Function | ast.ClassDef)}
    public = {name for name in public if not name.startswith("_")}
    modules = {path: _Module(file) for path, file in theirs.items() if path.endswith(".py")}
    homes = [path for path, one in modules.items() if public & one.defined.keys()]
    if len(homes) != 1:
        names = ", ".join(sorted(public)) or "what it offers"
        raise DoesNotFit(f"{len(homes) or 'none'} of your files define {names}")
    path, file = homes[0], theirs[homes[0]]
    text = "\n".join([*_merged(modules[path], new, public, PurePosixPath(path)), ""])
    text = text.replace("\n", "\r\n") if b"\r\n" in file.data else text
    return path, File(data=text.encode(), executable=file.executable)


class _Module:
    def __init__(self, file: File) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                self.lines = lines_of(text := file.data.decode("utf-8-sig"))
                self.body = ast.parse(text).body
        except (SyntaxError, ValueError, RecursionError):
            raise DoesNotFit("a file is not Python in UTF-8") from None
        self.defined = {
            name: node
            for node in self.body
            if not isinstance(node, _Import)
            for name in _bound(node)
        }
        imports = (node for node in self.body if isinstance(node, _Import))
        self.imported = dict(pair for node in imports for pair in _imports(node))

    def text(self, node: ast.stmt) -> list[str]:
        span = _span(node)
        return self.lines[span.start : span.stop]

    def comment(self, node: ast.stmt) -> list[str]:
        """The lines just above a definition, unless they are the head of the file."""
        end = _span(node).start
        floor = max((one.end_lineno or 0 for one in self.body if one.lineno <= end), default=0)
        above = self.lines[floor:end]
        count = len([*takewhile(lambda line: line.startswith("#"), reversed(above))])
        return above[len(above) - count :] if count < end else []


def _merged(old: _Module, new: _Module, public: set[str], path: PurePosixPath) -> list[str]:
    added = [node for node in new.body if _is_wanted(node, old)]
    bound = {name for node in added for name in _bound(node)}
    replaced = {old.defined[name] for name in bound & old.defined.keys()}
    last = max((node.lineno for node in replaced), default=0)
    kept = [node for node in old.body if node not in replaced]
    early = _used(node for node in kept if node.lineno < last and not isinstance(node, _Function))
    for name in sorted(bound & (old.defined.keys() | old.imported.keys())):
        if name in old.imported or name in early or len(_bound(old.defined[name])) > 1:
            raise DoesNotFit(f"your {name} is tied to the code around it")
        if name in public and _shape(old.defined[name]) - _shape(new.defined[name]):
            raise DoesNotFit(f"its {name} is not called in the same way as yours")
        if name not in public and (name in _used(kept) or name[0] != "_"):
            raise DoesNotFit(f"it has a {name} of its own, and other code may use yours")
    block: list[str] = []
    for node, after in zip_longest(added, added[1:]):
        theirs = [old.defined[name] for name in sorted(_bound(node) & old.defined.keys())]
        block += [line for one in theirs for line in old.comment(one)]
        block += _with_docstring(new, node, old)
        apart = any(isinstance(one, _Function | ast.ClassDef) for one in (node, after))
        block += ["", ""] if after and apart else []
    return _laid(old, replaced, block, _new_imports(old, new, added, path))


def _new_imports(
    old: _Module, new: _Module, added: Sequence[ast.stmt], path: PurePosixPath
) -> list[str]:
    """What it takes from the user's module is there already. To call the old code is not."""
    own = path.parent.name if path.stem == "__init__" else path.stem
    bound = {name for node in added for name in _bound(node)}
    inner = (one for node in added for one in ast.walk(node) if isinstance(one, _Import))
    lines = []
    for name, line in [*new.imported.items(), *(pair for one in inner for pair in _imports(one))]:
        if re.search(rf"\b{re.escape(own)}\b", line) and line != old.imported.get(name):
            if name in bound or not line.endswith(f"{own} import {name}"):
                raise DoesNotFit(f"it imports {path} itself")
        elif name in old.defined or old.imported.get(name, line) != line:
            raise DoesNotFit(f"it imports {name}, which means something else in {path}")
        elif name in new.imported and name not in old.imported:
            lines.append(line)
    return lines


def _used(nodes: Iterable[ast.stmt]) -> set[str]:
    return {one.id for node in nodes for one in ast.walk(node) if isinstance(one, ast.Name)}


def _laid(
    old: _Module, replaced: set[ast.stmt], block: list[str], imports: Sequence[str]
) -> list[str]:
    """The block goes where the last replaced definition was, so that it can use all above it."""
    pieces = [[line] for line in old.lines]
    spans = [
        range(_span(node).start - len(old.comment(node)), _span(node).stop)
        for node in sorted(replaced, key=lambda node: node.lineno)
    ]
    for span in spans:
        end = span.stop
        while span is not spans[-1] and not old.lines[end].strip():
            end += 1
        pieces[span.start : end] = [[] for _ in range(span.start, end)]
    if block and not spans:
        raise DoesNotFit("it replaces none of your definitions")
    if spans:
        pieces[spans[-1].start] = block
    head = [node for node in old.body[:1] if _is_docstring(node)]
    top = head[0].end_lineno or 0 if head else _span(old.body[0]).start
    rest = old.body[len(head) :]
    leading = rest[: next((n for n, o in enumerate(rest) if not isinstance(o, _Import)), None)]
    future = [line for line in imports if "__future__" in line]
    others = [line for line in imports if line not in future]
    if leading:
        pieces.insert(_span(leading[-1]).stop, others)
        pieces.insert(_span(leading[0]).start, future)
    elif imports:
        pieces.insert(top, ["", *future, *others] if head else [*future, *others, "", ""])
    return [line for piece in pieces for line in piece]


def _is_wanted(node: ast.stmt, old: _Module) -> bool:
    if isinstance(node, _Import) or _is_docstring(node) or "__all__" in _bound(node):
        return False
    guard = isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)
    return not guard and ast.dump(node) not in map(ast.dump, old.body)


def _with_docstring(new: _Module, node: ast.stmt, old: _Module) -> list[str]:
    """The user's stays, where the candidate has none."""
    lines = new.text(node)
    if isinstance(node, _Function) and isinstance(theirs := old.defined.get(node.name), _Function):
        first, docstring = node.body[0], theirs.body[0]
        aligned = first.col_offset == docstring.col_offset and first.lineno > node.lineno
        if _is_docstring(docstring) and not _is_docstring(first) and aligned:
            at = _span(first).start - _span(node).start
            lines[at:at] = old.text(docstring)
    return lines


def _shape(node: ast.stmt) -> set[object]:
    """What callers rely on: parameters, defaults and decorators, or a class's public methods."""
    if isinstance(node, ast.ClassDef):
        methods = [one for one in node.body if isinstance(one, _Function)]
        shown = (one for one in methods if one.name[0] != "_" or one.name.endswith("__"))
        return {*map(ast.dump, node.bases), *((one.name, frozenset(_shape(one))) for one in shown)}
    if not isinstance(node, _Function):
        return {ast.dump(node)}
    given = node.args
    names = [one and one.arg for one in (*given.posonlyargs, *given.args, *given.kwonlyargs)]
    stars = [one is not None for one in (given.vararg, given.kwarg)]
    defaults = [one and ast.dump(one) for one in (*given.defaults, *given.kw_defaults)]
    return {(type(node), *names, *stars, *defaults, *map(ast.dump, node.decorator_list))}


def _bound(node: ast.stmt) -> set[str]:
    if isinstance(node, _Function | ast.ClassDef):
        return {node.name}
    if isinstance(node, _Import):
        return {name for name, _ in _imports(node)}
    inner = [one for one in ast.iter_child_nodes(node) if isinstance(one, ast.stmt)]
    parts = (one for one in ast.iter_child_nodes(node) if isinstance(one, ast.Name | ast.Tuple))
    names = (one for part in parts for one in ast.walk(part) if isinstance(one, ast.Name))
    return {one.id for one in names if isinstance(one.ctx, ast.Store)}.union(*map(_bound, inner))


def _imports(node: _Import) -> Iterator[tuple[str, str]]:
    """Each name that it binds, with a statement that binds only that."""
    for alias in node.names:
        one: ast.stmt = ast.Import([alias])
        if isinstance(node, ast.ImportFrom):
            one = ast.ImportFrom(node.module, [alias], node.level)
        yield alias.asname or alias.name, ast.unparse(one)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _span(node: ast.stmt) -> range:
    first = min(one.lineno for one in (node, *getattr(node, "decorator_list", ())))
    return range(first - 1, node.end_lineno or first)
