"""The commands that give a verdict: decide, resume, replay and gate."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import tournament
from tournament.cli import flags
from tournament.terminal.text import plain

if TYPE_CHECKING:
    from tournament.terminal.progress import Ticker


def decide(
    question_or_path: Annotated[
        str, Argument(help="A question, a decision file, or a folder with a decision.toml.")
    ],
    council: Annotated[
        str | None, Option(metavar="WHO", help="host, a name in the config, or provider/model,...")
    ] = None,
    config: flags.Config = None,
    tiers: Annotated[bool, Option("--tiers", help="Mix each family's sizes.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: .tournament/RUN.")] = None,
    electors: Annotated[int, Option(metavar="D", help="How many draft criteria.")] = 6,
    candidates: Annotated[
        int | None, Option(metavar="N", help="The field's size. Default: 6, or a file's own.")
    ] = None,
    policy: flags.Policy = None,
    eps: flags.Eps = None,
    weight_slack: flags.WeightSlack = None,
    tau_g: flags.TauG = None,
    tau_n: flags.TauN = None,
    allow_packages: flags.AllowPackages = None,
    apt: Annotated[str | None, Option(metavar="NAMES", help="Debian packages to add: a,b.")] = None,
    budget: flags.Budget = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the calls and a cost bound.")] = False,
    sandbox: flags.Sandbox = flags.SandboxChoice.auto,
    cache: Annotated[bool, Option(help="Reuse unchanged pass/fail cells of earlier runs.")] = True,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    require: flags.Require = None,
    expect: flags.Expect = None,
    as_json: flags.Json = False,
) -> None:
    """Settle a question, or a decision file, by running checks."""
    if dry_run:
        plan = tournament.plan(
            question_or_path,
            council=council,
            config=config,
            tiers=tiers,
            electors=electors,
            candidates=candidates,
        )
        print(plan.model_dump_json(indent=2) if as_json else plain(plan.render()))
        return
    with _running(as_json) as ticker:
        verdict = tournament.decide(
            question_or_path,
            council=council,
            config=config,
            tiers=tiers,
            out=out,
            electors=electors,
            candidates=candidates,
            policy=policy.value if policy else None,
            eps=eps,
            weight_slack=weight_slack,
            tau_g=tau_g,
            tau_n=tau_n,
            allow_packages=flags.names(allow_packages),
            apt=flags.names(apt),
            budget=budget,
            sandbox=sandbox.value,
            cache=cache,
            workers=workers,
            cluster=cluster,
            progress=ticker,
            consent=ticker.consent,
        )
    _give(verdict, as_json, require, expect)


def resume(
    record: flags.RecordFolder,
    allow_packages: flags.AllowPackages = None,
    budget: flags.Budget = None,
    sandbox: Annotated[flags.SandboxChoice | None, Option(help="Default: as it began.")] = None,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    require: flags.Require = None,
    expect: flags.Expect = None,
    as_json: flags.Json = False,
) -> None:
    """Go on with a run, repeating no finished call."""
    with _running(as_json) as ticker:
        verdict = tournament.resume(
            record,
            allow_packages=flags.names(allow_packages) or None,
            budget=budget,
            sandbox=sandbox.value if sandbox else None,
            workers=workers,
            cluster=cluster,
            progress=ticker,
            consent=ticker.consent,
        )
    _give(verdict, as_json, require, expect)


def replay(
    record: flags.RecordFolder,
    rerun: Annotated[bool, Option("--rerun", help="Execute again and report drift.")] = False,
    sandbox: flags.Sandbox = flags.SandboxChoice.auto,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    require: flags.Require = None,
    expect: flags.Expect = None,
    as_json: flags.Json = False,
) -> None:
    """Check a record's hashes and recompute its verdict."""
    with _running(as_json) as ticker:
        result = tournament.replay(
            record,
            rerun=rerun,
            sandbox=sandbox.value,
            workers=workers,
            cluster=cluster,
            progress=ticker,
        )
    _give(result, as_json, require, expect)
    if not result.reproduced:
        raise Exit(1)


def gate(
    scorecard: Annotated[Path, Argument(metavar="SCORECARD.json", help="Criteria and scores.")],
    policy: flags.Policy = None,
    eps: flags.Eps = None,
    weight_slack: flags.WeightSlack = None,
    tau_g: flags.TauG = None,
    tau_n: flags.TauN = None,
    require: flags.Require = None,
    expect: flags.Expect = None,
    as_json: flags.Json = False,
) -> None:
    """Run the gate alone on a scorecard."""
    ruling = tournament.judge(
        scorecard,
        policy=policy.value if policy else None,
        eps=eps,
        weight_slack=weight_slack,
        tau_g=tau_g,
        tau_n=tau_n,
    )
    _give(ruling, as_json, require, expect)


@contextmanager
def _running(as_json: bool) -> Iterator["Ticker"]:
    from tournament.terminal.progress import Ticker

    try:
        with Ticker() as ticker:
            yield ticker
    except tournament.WaitingForAnswers as waiting:
        requests = [str(path) for path in waiting.requests]
        report = {"waiting": "answers", "record": str(waiting.record), "requests": requests}
        print(json.dumps(report, indent=2) if as_json else plain("\n".join(requests)))
        waiting.add_note(
            "Give each request's prompt and schema to a model with a fresh context, and write its "
            "JSON to the request's answer_path."
        )
        raise


def _give(
    ruling: "tournament.Ruling",
    as_json: bool,
    require: flags.Requirement | None,
    expect: str | None,
) -> None:
    if as_json:
        print(json.dumps(ruling.model_dump(mode="json"), indent=2))
    else:
        from tournament.terminal.report import print_ruling

        print_ruling(ruling)
    if unmet := ruling.unmet(single=bool(require), expect=expect):
        print(plain("\n".join(unmet)), file=sys.stderr)
        raise Exit(1)
