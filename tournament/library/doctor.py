"""Whether this machine is ready: its sandboxes, its config, its keys and its installers."""

import os
import sys
from collections.abc import Iterator
from typing import Literal

import sandbox
from gate.frozen import Frozen
from sandbox.environments import debs, pip_settings
from tournament.common.concurrency import run_sync
from tournament.council.providers.status import check_setup
from tournament.errors import InputError
from tournament.library.cache import cache_limit


class Finding(Frozen):
    subject: Literal["docker", "local", "config", "keys", "pip", "apt", "cache"]
    state: Literal["ok", "note", "problem"]
    """A `note` limits what can be done. A `problem` has to be mended."""
    detail: str
    """With the remedy, where there is one."""


def doctor(config: str | os.PathLike[str] | None = None) -> list[Finding]:
    """Run a real cell on each back end and read the config. No provider is contacted."""
    council = _council(None if config is None else os.fspath(config))
    return [*run_sync(_sandboxes()), *council, *_pip(), *_apt(), *_cache()]


async def _sandboxes() -> list[Finding]:
    faults: dict[Literal["docker", "local"], str | None] = {"docker": None, "local": None}
    for kind in faults:
        try:
            async with sandbox.open_sandbox(kind, workers=1):
                pass
        except sandbox.SandboxError as error:
            faults[kind] = str(error)
    return [
        Finding(
            subject=kind,
            state="problem" if all(faults.values()) else "note" if fault else "ok",
            detail=fault or "A cell ran.",
        )
        for kind, fault in faults.items()
    ]


def _pip() -> Iterator[Finding]:
    try:
        obstacles = pip_settings.obstacles(
            pip_settings.read(), not sys.platform.startswith("linux")
        )
    except sandbox.SandboxError as error:
        obstacles = [str(error)]
    for obstacle in obstacles:
        yield Finding(subject="pip", state="note", detail=obstacle)


def _apt() -> Iterator[Finding]:
    if sys.platform.startswith("linux") and not debs.available():
        yield Finding(
            subject="apt",
            state="note",
            detail="This is no Debian or Ubuntu host, so `apt`, C extensions and Rust need Docker "
            "and an `image` that has apt, such as python:3.12-slim.",
        )


def _cache() -> Iterator[Finding]:
    from sandbox.environments import stored_images

    try:
        cache_limit()
    except InputError as error:
        yield Finding(subject="cache", state="problem", detail=str(error))
    if names := stored_images.holding_a_password():
        yield Finding(
            subject="cache",
            state="note",
            detail="An earlier release saved a proxy's password in images that are no longer "
            f"used. Remove them: docker rmi {' '.join(names)}",
        )


def _council(config: str | None) -> Iterator[Finding]:
    try:
        setup = check_setup(config)
    except InputError as error:
        yield Finding(subject="config", state="problem", detail=str(error))
        return
    bad_keys = {provider.remedy for provider in setup.providers if provider.state == "bad key"}
    for problem in setup.problems:
        subject: Literal["config", "keys"] = "keys" if problem in bad_keys else "config"
        yield Finding(subject=subject, state="problem", detail=problem)
    if set(setup.problems) <= bad_keys:
        yield Finding(
            subject="config", state="ok", detail=setup.config or "None, and none is needed."
        )
    if ready := [provider.name for provider in setup.providers if provider.state == "ready"]:
        yield Finding(subject="keys", state="ok", detail=f"Set for {', '.join(ready)}.")
    else:
        yield Finding(
            subject="keys",
            state="note",
            detail="None is set. Decision files need none. For a bare question, set one that "
            "`tournament providers` lists, or use --council host.",
        )
