"""`compare`: branches, worktrees and patches as a decision."""

import os
from collections.abc import Sequence
from pathlib import Path

from gate.scorecard import Policy
from tournament.common.concurrency import blocking
from tournament.common.user_files import Pathish, missing, validate
from tournament.council.budget import Plan
from tournament.decision.file import SandboxTable
from tournament.domain.options import RuntimeSettings, SandboxKind
from tournament.domain.verdict import Verdict
from tournament.errors import InputError
from tournament.library.planning import plan_of
from tournament.library.running import (
    Consent,
    Listener,
    Ratifier,
    gate_settings,
    options_of,
    run_new,
    start_of,
)
from tournament.repositories.comparison import Comparison, decision_of
from tournament.repositories.projects import equipped


async def compare_async(
    candidates: Sequence[Pathish] = (),
    *,
    repository: Pathish = ".",
    base: str | None = None,
    task: Pathish | None = None,
    test: str | None = None,
    bench: str | None = None,
    all_tests: bool = False,
    python: Pathish | None = None,
    install: str | None = None,
    setup: str | None = None,
    packages: Sequence[str] = (),
    apt: Sequence[str] = (),
    image: str | None = None,
    data: Sequence[Pathish] = (),
    timeout: float | None = None,
    setup_timeout: float | None = None,
    memory: str | int | None = None,
    disk: str | int | None = None,
    trusted: bool = False,
    search: int | None = None,
    rounds: int = 1,
    context: Sequence[Pathish] = (),
    council: str | Sequence[str] | None = None,
    config: Pathish | None = None,
    tiers: bool = False,
    out: Pathish | None = None,
    policy: Policy | None = None,
    eps: float | None = None,
    weight_slack: float | None = None,
    tau_g: float | None = None,
    tau_n: float | None = None,
    allow_packages: Sequence[str] = (),
    ratify: bool = False,
    budget: float | None = None,
    sandbox: SandboxKind = "auto",
    cache: bool = True,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Listener | None = None,
    consent: Consent | None = None,
    ratifier: Ratifier | None = None,
) -> Verdict:
    """Hold revisions, folders and patch files against their base, by the project's own tests.

    The arguments are the flags of `tournament compare`. `repository` is the project's checkout,
    which is never changed; other paths are relative to the current folder. Models are called only
    under `task`, `council` or `rounds`, which has them write patches of their own: then there
    need be no `candidates`. Raises a `TournamentError`, as `decide` does.
    """
    options = options_of(
        gate=gate_settings(
            policy=policy, eps=eps, weight_slack=weight_slack, tau_g=tau_g, tau_n=tau_n
        ),
        allow_packages=allow_packages,
        ratify=ratify,
        budget=budget,
        sandbox=sandbox,
        cache=cache,
        search=search,
        rounds=rounds,
    )
    runtime = RuntimeSettings(workers, cluster, progress, consent, ratifier)
    table = _sandbox_table(
        python=python and os.fspath(python),
        install=install,
        setup=setup,
        packages=packages,
        apt=apt,
        image=image,
        data=[os.fspath(path) for path in _several(data)],
        timeout=timeout,
        setup_timeout=setup_timeout,
        memory=memory,
        disk=disk,
        trusted=trusted,
    )
    folder = _folder(repository)
    asked = Comparison(
        _several(candidates), folder, base, task, test, bench, all_tests, table, options.rounds
    )
    decision = equipped(decision_of(asked), options.allow_packages, consent)
    start = start_of(decision, options, context, council, config, tiers, task is not None)
    return await run_new(start, out, runtime)


def plan_comparison(
    candidates: Sequence[Pathish] = (),
    *,
    repository: Pathish = ".",
    base: str | None = None,
    task: Pathish | None = None,
    test: str | None = None,
    bench: str | None = None,
    all_tests: bool = False,
    python: Pathish | None = None,
    install: str | None = None,
    rounds: int = 1,
    context: Sequence[Pathish] = (),
    council: str | Sequence[str] | None = None,
    config: Pathish | None = None,
    tiers: bool = False,
) -> Plan:
    """The model calls that `compare` would make, and a bound on their cost. Nothing is run."""
    options = options_of(rounds=rounds)
    table = _sandbox_table(python=python and os.fspath(python), install=install)
    folder = _folder(repository)
    asked = Comparison(
        _several(candidates), folder, base, task, test, bench, all_tests, table, options.rounds
    )
    decision = equipped(decision_of(asked), ["any"])
    return plan_of(start_of(decision, options, context, council, config, tiers, task is not None))


def _sandbox_table(**values: object) -> SandboxTable:
    return validate(SandboxTable, values, "options")


def _several(paths: Sequence[Pathish]) -> Sequence[Pathish]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def _folder(repository: Pathish) -> Path:
    if not (folder := Path(os.path.expanduser(repository))).is_dir():
        raise InputError(missing(folder))
    return folder.resolve()


compare = blocking(compare_async)
