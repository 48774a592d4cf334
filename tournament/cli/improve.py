"""`tournament improve`."""

from typing import Annotated

from typer import Option

import tournament
from tournament.cli import flags
from tournament.cli.verdicts import give, open_ticker
from tournament.common.safe_text import plain


def improve(
    record: flags.RecordFolder,
    rounds: Annotated[int, Option(metavar="N", help="The most rounds to add.")] = 1,
    council: flags.Council = None,
    config: flags.Config = None,
    tiers: flags.Tiers = False,
    budget: Annotated[
        float | None, Option(metavar="USD", help="The most that these rounds may cost.")
    ] = None,
    dry_run: flags.DryRun = False,
    sandbox: flags.SandboxAsBegun = None,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    require: flags.Require = None,
    expect: flags.Expect = None,
    baseline: flags.Baseline = None,
    as_json: flags.Json = False,
) -> None:
    """Have models challenge a finished record's leader, and get the new verdict."""
    if dry_run:
        plan = tournament.plan_improvement(
            record, rounds=rounds, council=council, config=config, tiers=tiers
        )
        print(plan.model_dump_json(indent=2) if as_json else plain(plan.render()))
        return
    with open_ticker() as ticker:
        verdict = tournament.improve(
            record,
            rounds=rounds,
            council=council,
            config=config,
            tiers=tiers,
            budget=budget,
            sandbox=sandbox.value if sandbox else None,
            workers=workers,
            cluster=cluster,
            progress=ticker,
        )
    give(verdict, as_json, require, expect, baseline, {"workers": workers, "cluster": cluster})
