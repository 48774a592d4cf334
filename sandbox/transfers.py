"""Gives a cluster's workers the host's large files: once each, and only those that they lack."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from sandbox import dask_worker, host_paths
from sandbox.files import HostPath
from sandbox.host_paths import Piece
from sandbox.jobs import Environment, Job, SandboxError


class Transfers:
    """Each method returns its argument with the worker's paths in place of the host's."""

    def __init__(self, call: Callable[..., Awaitable[Any]]) -> None:
        self._call = call
        self._paths: dict[tuple[str, str], str] = {}
        self._locks: dict[tuple[str, str], asyncio.Lock] = {}

    async def job(self, job: Job, worker: str) -> Job:
        program = job.program
        if program.base:
            base = await self._send(program.base, "The base", worker)
            program = program.model_copy(update={"base": base})
        environment = await self.environment(job.environment, worker)
        return job.model_copy(update={"program": program, "environment": environment})

    async def environment(self, environment: Environment, worker: str) -> Environment:
        data = []
        for mount in environment.data:
            source = await self._send(mount.source, f"The data {mount.name!r}", worker)
            data.append(mount.model_copy(update={"source": source}))
        if install := environment.install:
            folder = await self._send(install.folder, "The base", worker)
            install = install.model_copy(update={"folder": folder})
        return environment.model_copy(update={"data": tuple(data), "install": install})

    async def _send(self, source: HostPath, what: str, worker: str) -> HostPath:
        key = (worker, source.sha256)
        async with self._locks.setdefault(key, asyncio.Lock()):
            if key not in self._paths:
                host_paths.existing(source, what)
                found = await self._call(dask_worker.find, worker, source)
                self._paths[key] = found or await self._copy(source, worker)
        return source.model_copy(update={"path": self._paths[key]})

    async def _copy(self, source: HostPath, worker: str) -> str:
        pieces, first = host_paths.pieces(source.path), True
        while True:
            batch = await asyncio.to_thread(_batch, pieces)
            if path := await self._call(dask_worker.receive, worker, source.sha256, batch, first):
                return str(path)
            first = False


def _batch(pieces: Iterator[Piece]) -> list[Piece]:
    """Empty at the end."""
    batch, size = [], 0
    try:
        while size < host_paths.PIECE and (piece := next(pieces, None)):
            batch.append(piece)
            size += len(piece.data) + len(piece.name)
    except OSError as error:
        raise SandboxError(f"A file for the cluster could not be read: {error}") from error
    return batch
