"""A session in which the check imports the candidate's module itself, with no proxy."""

import ast
import os
import socket
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from . import folders, loading, post
from .asserts import FILENAME
from .call_timer import CallTimer
from .order import Files
from .session import Session

CHECK_HOME = "/tmp/.check"


class OneProcessSession(Session):
    scratch = CHECK_HOME

    def __init__(
        self, line: socket.socket, give_up: Callable[..., NoReturn], parcel: dict[str, Any]
    ) -> None:
        super().__init__(line, give_up)
        self._path: str | None = parcel["module"]
        self._timer: CallTimer | None = None
        self._files: Files = parcel["files"]
        # The check is a file too, so that `inspect` and a spawned child can find it.
        own = {**self._files, FILENAME: (parcel["source"] or b"", False)}
        self.check_folder = f"{CHECK_HOME}/files"
        os.makedirs(self.check_folder, exist_ok=True)
        folders.lay(own, self.check_folder)
        folders.link_data(parcel["data"], self.check_folder)
        sys.path.append(self.check_folder)
        self._modules = {name.partition("/")[0].removesuffix(".py") for name in own}
        os.chdir(self.check_folder)

    def start(self) -> None:
        with self.request("start") as reply:
            post.receive(reply)
        os.chdir(loading.HOME)
        if self._path is not None:
            self.module = loading.load(self._path, self._modules)
        if self._timer:
            self._timer.adopt(self.module)
        self._share_folder()

    def crash(self) -> None:
        self.give_up("one_process", "box.crash() would kill the check too, in one process")

    def candidate(self) -> Any:
        return super().candidate() if self.module is None else self.module

    def instrument(self, tree: ast.Module, namespace: dict[str, Any]) -> ast.Module:
        if not self.stopwatch.measuring:
            return tree
        self._timer = CallTimer(self.stopwatch)
        return self._timer.instrument(tree, namespace)

    def lend(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        return arguments

    def call_each(self, function: Any, columns: list[list[Any]]) -> list[Any]:
        calling = self._timer.call_each if self._timer else super().call_each
        return calling(function, columns)

    def _share_folder(self) -> None:
        """Each side expects its files in the current folder, and a process has only one."""
        for name, (data, executable) in self._files.items():
            path = f"{loading.HOME}/{name}"
            try:
                if not os.path.lexists(path):
                    os.makedirs(os.path.dirname(path), exist_ok=True)
                    with open(path, "xb") as new:
                        new.write(data)
                    os.chmod(path, 0o755 if executable else 0o644)
                elif not name.endswith(".py"):
                    with open(path, "rb") as old:
                        if old.read() != data:
                            raise FileExistsError(path)
            except OSError:
                clash = f"the check and the candidate both have a file {name}"
                self.give_up("one_process", f"{clash}, and one process has one current folder")
