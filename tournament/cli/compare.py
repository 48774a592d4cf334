"""`tournament compare`."""

from typing import Annotated, Any

from typer import Argument, Option

import tournament
from tournament.cli import flags
from tournament.cli.verdicts import give, open_ticker
from tournament.common.safe_text import plain


def _text(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


def compare(
    candidates: Annotated[
        list[str] | None,
        Argument(metavar="[CANDIDATE]...", help="Revisions, folders and patch files."),
    ] = None,
    base: Annotated[str | None, _text("REF", "Default: their merge base, else HEAD.")] = None,
    task: Annotated[
        str | None, _text("TEXT_OR_FILE", "What they are meant to do. A council reads it.")
    ] = None,
    test: Annotated[str | None, _text("CMD", "Runs the tests. Default: the project's.")] = None,
    bench: Annotated[str | None, _text("CMD", "A command to time.")] = None,
    rounds: flags.Rounds = 1,
    all_tests: Annotated[
        bool, Option("--all-tests", help="Also those that cannot reach the changes.")
    ] = False,
    python: Annotated[str | None, _text("PATH", "Another interpreter, or its version.")] = None,
    install: Annotated[
        str | None, _text("CMD", "Fetches the base's dependencies, with a network.")
    ] = None,
    setup: Annotated[str | None, _text("CMD", "Builds each candidate, once.")] = None,
    packages: Annotated[str | None, _text("NAMES", "Python packages to add: a,b.")] = None,
    apt: flags.Apt = None,
    image: Annotated[str | None, _text("NAME", "A Docker image to run in.")] = None,
    data: Annotated[list[str] | None, _text("PATH", "Mount it read-only. Repeatable.")] = None,
    timeout: Annotated[float | None, _text("SECONDS", "For a test run. Default: 3600.")] = None,
    setup_timeout: Annotated[float | None, _text("SECONDS", "For a build. Default: 3600.")] = None,
    memory: Annotated[str | None, _text("SIZE", "For a cell. Default: 4g.")] = None,
    disk: Annotated[str | None, _text("SIZE", "For a cell. Default: 8g.")] = None,
    trusted: flags.Trusted = False,
    search: flags.Search = None,
    context: Annotated[list[str] | None, _text("PATH", "Show it to the council too.")] = None,
    ratify: flags.Ratify = False,
    council: flags.Council = None,
    config: flags.Config = None,
    tiers: flags.Tiers = False,
    out: flags.Out = None,
    policy: flags.Policy = None,
    eps: flags.Eps = None,
    weight_slack: flags.WeightSlack = None,
    tau_g: flags.TauG = None,
    tau_n: flags.TauN = None,
    allow_packages: flags.AllowPackages = None,
    budget: flags.Budget = None,
    dry_run: flags.DryRun = False,
    sandbox: flags.Sandbox = flags.SandboxChoice.auto,
    cache: flags.Cache = True,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    require: flags.Require = None,
    expect: flags.Expect = None,
    baseline: flags.Baseline = None,
    as_json: flags.Json = False,
) -> None:
    """Say which of some branches, worktrees or patches to merge, by the project's own tests."""
    asked: dict[str, Any] = {
        "base": base,
        "task": task,
        "test": test,
        "bench": bench,
        "rounds": rounds,
        "all_tests": all_tests,
        "python": python,
        "install": install,
        "context": context or (),
        "council": council,
        "config": config,
        "tiers": tiers,
    }
    if dry_run:
        plan = tournament.plan_comparison(candidates or (), **asked)
        print(plan.model_dump_json(indent=2) if as_json else plain(plan.render()))
        return
    with open_ticker() as ticker:
        verdict = tournament.compare(
            candidates or (),
            **asked,
            setup=setup,
            packages=flags.names(packages),
            apt=flags.names(apt),
            image=image,
            data=data or (),
            timeout=timeout,
            setup_timeout=setup_timeout,
            memory=memory,
            disk=disk,
            trusted=trusted,
            search=search,
            out=out,
            policy=policy.value if policy else None,
            eps=eps,
            weight_slack=weight_slack,
            tau_g=tau_g,
            tau_n=tau_n,
            allow_packages=flags.names(allow_packages),
            ratify=ratify,
            budget=budget,
            sandbox=sandbox.value,
            cache=cache,
            workers=workers,
            cluster=cluster,
            progress=ticker,
            consent=ticker.consent,
            ratifier=ticker.ratifier,
        )
    give(verdict, as_json, require, expect, baseline, {"workers": workers, "cluster": cluster})
