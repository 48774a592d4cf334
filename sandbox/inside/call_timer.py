"""The time measure in one process, where no link shows when the candidate is at work.

The check is compiled so that each value is shown to a `CallTimer` just before it is called,
indexed, iterated or awaited. One of the candidate's is wrapped for that single use, so the check
never holds anything but the real objects.
"""

import ast
import functools
import operator
import threading
from collections.abc import Awaitable, Callable, Generator, Iterator
from time import perf_counter
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

from . import mutables, operations
from .asserts import FILENAME
from .box import Box
from .deferred import CONTAINERS, Search, may_defer
from .loading import HOME
from .stopwatch import READERS, Stopwatch

_PLAIN = frozenset({type(None), bool, int, float, str, bytes, tuple, frozenset, *mutables.TYPES})
_OWN_COST = 2e-6
# These look at their caller's frame, or only pass a value on.
_UNWRAPPED = ("super", "locals", "globals", "vars", "dir", "eval", "exec", "__saw__")


class _Rewriter(ast.NodeTransformer):
    def __init__(self, tree: ast.Module) -> None:
        self._imported = {
            alias.asname or alias.name.partition(".")[0]
            for node in ast.walk(tree)
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
            if "solution" not in (alias.name, getattr(node, "module", ""))
        }

    def _is_imported(self, node: ast.expr) -> bool:
        """The check's own `json.dumps` is not the candidate's, even if that has it too."""
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and node.id in self._imported

    def _shown(self, how: str, node: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Call(ast.Name(how, ast.Load()), [node], []), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        how = "__calling_import__" if self._is_imported(node.func) else "__calling__"
        self.generic_visit(node)
        if getattr(node.func, "id", "") not in _UNWRAPPED:
            node.func = self._shown(how, node.func)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ops[-1], ast.In | ast.NotIn):
            node.comparators[-1] = self._shown("__using__", node.comparators[-1])
        elif len(node.ops) == 1 and isinstance(node.ops[0], ast.Eq):
            call = ast.Call(ast.Name("__equal__", ast.Load()), [node.left, *node.comparators], [])
            return ast.copy_location(call, node)
        return node

    def visit_Assign(self, node: ast.Assign) -> Any:
        unpacks = all(isinstance(each, ast.Tuple | ast.List) for each in node.targets)
        return self._use_value(node) if unpacks else self.generic_visit(node)

    def visit_Match(self, node: ast.Match) -> ast.AST:
        # A pattern may hold only plain names.
        node.subject = self.visit(node.subject)
        for case in node.cases:
            case.body = [self.visit(each) for each in case.body]
        return node

    def _use_value(self, node: Any) -> Any:
        self.generic_visit(node)
        node.value = self._shown("__using__", node.value)
        return node

    def _use_iter(self, node: Any) -> Any:
        self.generic_visit(node)
        node.iter = self._shown("__using__", node.iter)
        return node

    def visit_withitem(self, node: ast.withitem) -> ast.AST:
        self.generic_visit(node)
        node.context_expr = self._shown("__using__", node.context_expr)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if self._is_imported(node):
            return node
        return self._use_value(node) if isinstance(node.ctx, ast.Load) else self.generic_visit(node)

    def visit_Starred(self, node: ast.Starred) -> Any:
        return self._use_value(node) if isinstance(node.ctx, ast.Load) else self.generic_visit(node)

    visit_Subscript = visit_Await = visit_YieldFrom = _use_value
    visit_For = visit_AsyncFor = visit_comprehension = _use_iter


class CallTimer:
    def __init__(self, stopwatch: Stopwatch) -> None:
        self._stopwatch = stopwatch
        self._results: dict[int, tuple[Any, bool]] = {}
        """The candidate's objects by id, and whether a timed call made each."""
        self._holders: dict[int, tuple[Any, bool]] = {}
        """Likewise, the containers in which some of them came."""
        self._search = Search()
        self._local = threading.local()

    def instrument(self, tree: ast.Module, namespace: dict[str, Any]) -> ast.Module:
        namespace.update(__calling__=self._calling, __using__=self._using, __equal__=self._equal)
        namespace.update(__calling_import__=functools.partial(self._calling, imported=True))
        rewritten: ast.Module = _Rewriter(tree).visit(tree)
        return rewritten

    def adopt(self, value: Any, timed: bool = False) -> Any:
        """Know the value as the candidate's from now on."""
        if type(value) is tuple and len(value) <= 8:
            for each in value:
                self._know(each, timed)
        self._know(value, timed)
        # What any other object holds is adopted when the check reads it.
        if issubclass(type(value), CONTAINERS):
            began = perf_counter()
            found, holders = self._search.inside(value)
            for each in found:
                if _defined_in(each) != FILENAME:
                    self._know(each, timed)
            for each in holders:
                self._holders.setdefault(id(each), (each, timed))
            self._stopwatch.note_own_work(perf_counter() - began)
        return value

    def _know(self, value: Any, timed: bool) -> None:
        if type(value) not in _PLAIN and not self._is_bound(value):
            self._results.setdefault(id(value), (value, timed))

    def run(self, reads: bool, action: Callable[..., Any], *arguments: Any) -> Any:
        """Do something with the candidate. `reads` says that it reads a timed call's result."""
        timed = reads or self._stopwatch.on
        busy, self._local.busy = getattr(self._local, "busy", False), True
        if timed:
            self._stopwatch.start(_OWN_COST)
        try:
            result = action(*arguments)
        finally:
            if timed:
                self._stopwatch.stop()
            self._local.busy = busy
        return self.adopt(result, reads if action is getattr else timed)

    def call_each(self, function: Any, columns: list[list[Any]]) -> list[Any]:
        if not self._owns(function):
            return operations.call_each(function, columns)
        name, target, _ = self._callee(function)
        rows: Iterator[Any] = ((row, {}) for row in zip(*columns, strict=True))
        self._stopwatch.note_calls(name, id(target), rows)
        results: list[Any] = self.run(False, operations.call_each, function, columns)
        return results

    async def finish(self, reads: bool, awaitable: Awaitable[Any]) -> Any:
        if not (reads or self._stopwatch.on):
            return self.adopt(await awaitable)
        self._stopwatch.start(_OWN_COST)
        try:
            return self.adopt(await awaitable, True)
        finally:
            self._stopwatch.stop()

    def is_timed_result(self, value: Any) -> bool:
        return self._results.get(id(value), (None, False))[1]

    def _is_bound(self, value: Any) -> bool:
        return type(value) in (MethodType, BuiltinMethodType) and self._owns(value.__self__)

    def _owns(self, value: Any) -> bool:
        if type(value) in _PLAIN:
            return False
        if id(value) in self._results or self._is_bound(value):
            return True
        return _defined_in(value).startswith(f"{HOME}/")

    def _using(self, value: Any) -> Any:
        if type(value) in _PLAIN or getattr(self._local, "busy", False) or not self._owns(value):
            return value
        return _OneUse(self, value)

    def _calling(self, function: Any, imported: bool = False) -> Any:
        if getattr(self._local, "busy", False) or _defined_in(function) == FILENAME:
            return function
        if type(function) is MethodType and function.__func__ is Box.map:
            return function  # It starts the clock itself, once its arguments are ready.
        theirs = _defined_in(function).startswith(f"{HOME}/") if imported else self._owns(function)
        return functools.partial(self._call, function, theirs)

    def _call(self, function: Any, theirs: bool, /, *arguments: Any, **keywords: Any) -> Any:
        if theirs:
            name, target, method = self._callee(function)
            if arguments or keywords or not method:
                self._stopwatch.note_calls(name, id(target), [(arguments, keywords)])
            reads = method and name in READERS and self.is_timed_result(target)
        elif given := [each for each in (*arguments, *keywords.values()) if self._owns(each)]:
            # As in `list(rows)` or `pool.map(candidate.f, jobs)`.
            reads = any(map(self.is_timed_result, given))
        else:
            holder = function.__self__ if type(function) is BuiltinMethodType else None
            if any(map(self._holds_timed, (holder, *arguments, *keywords.values()))):
                # As in `map(list, groups)` or `json.dumps(page, default=list)`.
                return self._in_doubt(functools.partial(function, *arguments, **keywords))
            return function(*arguments, **keywords)
        return self.run(reads, functools.partial(function, *arguments, **keywords))

    def _callee(self, function: Any) -> tuple[str, Any, bool]:
        """Its name, the object that could hold a cache for it, and whether it is a method."""
        name = str(getattr(function, "__name__", type(function).__name__))
        method = self._is_bound(function) and not isinstance(function.__self__, ModuleType)
        return name, function.__self__ if method else function, method

    def _holds_timed(self, value: Any) -> bool:
        return id(value) in self._holders and (self._holders[id(value)][1] or self._stopwatch.on)

    def _equal(self, left: Any, right: Any) -> Any:
        for each in (left, right):
            kind: type = type(each)
            lazy = self._holds_timed(each) or (self.is_timed_result(each) and may_defer(kind))
            if lazy and not getattr(self._local, "busy", False):
                return self._in_doubt(lambda: left == right)
        return left == right

    def _in_doubt(self, action: Callable[[], Any]) -> Any:
        """This may be deferred work or the check's own, so its time counts as uncertainty."""
        before = self._stopwatch.seconds
        try:
            return self.run(True, action)
        finally:
            self._stopwatch.charge(0, self._stopwatch.seconds - before)


def _defined_in(value: Any) -> str:
    """The file of a function, or of the first method of an object's class."""
    if type(value) is MethodType:
        value = value.__func__
    if type(value) is FunctionType:
        return value.__code__.co_filename
    return _class_file(value if isinstance(value, type) else type(value))


@functools.lru_cache(1024)
def _class_file(kind: type) -> str:
    functions = (each for each in vars(kind).values() if type(each) is FunctionType)
    files = (each.__code__.co_filename for each in functions)
    return next((file for file in files if not file.startswith("<")), "")


def _timed(action: Callable[..., Any], reads: bool = True) -> Callable[..., Any]:
    def use(self: "_OneUse", *arguments: Any) -> Any:
        timer, value = _parts(self)
        return timer.run(reads and timer.is_timed_result(value), action, value, *arguments)

    return use


def _then_use(step: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *arguments: _OneUse(_parts(self)[0], step(self, *arguments))


def _method(name: str) -> Callable[..., Any]:
    return _timed(lambda value, *rest: getattr(type(value), name)(value, *rest), reads=False)


def _parts(use: "_OneUse") -> tuple[CallTimer, Any]:
    return object.__getattribute__(use, "timer"), object.__getattribute__(use, "value")


class _OneUse:
    def __init__(self, timer: CallTimer, value: Any) -> None:
        self.timer, self.value = timer, value

    def __await__(self) -> Generator[Any, None, Any]:
        timer, value = _parts(self)
        return timer.finish(timer.is_timed_result(value), value).__await__()

    __getattribute__ = _timed(getattr)
    __getitem__ = _timed(operator.getitem)
    __setitem__ = _timed(operator.setitem, reads=False)
    __delitem__ = _timed(operator.delitem, reads=False)
    __contains__ = _timed(operator.contains)
    __iter__ = _then_use(_timed(iter))
    __next__ = _timed(next)
    __aiter__ = _then_use(_timed(aiter))
    __anext__ = _then_use(_timed(anext))
    __enter__ = _method("__enter__")
    __exit__ = _method("__exit__")
    __aenter__ = _then_use(_method("__aenter__"))
    __aexit__ = _then_use(_method("__aexit__"))
