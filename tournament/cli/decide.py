"""The commands that give a verdict: decide, resume, replay and gate."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import tournament
from tournament.cli import flags
from tournament.cli.verdicts import give, open_ticker
from tournament.cli.votes import replay_if_votes, resume_if_votes
from tournament.common.safe_text import plain


def decide(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="QUESTION_OR_PATH",
            help="A question (- reads it from stdin), a decision file, or a folder with one.",
        ),
    ] = None,
    context: Annotated[
        list[str] | None, Option(metavar="PATH...", help="Files and folders to show the council.")
    ] = None,
    constitution: Annotated[
        Path | None, Option(metavar="FILE", help="Reuse a frozen one on new candidates.")
    ] = None,
    ratify: flags.Ratify = False,
    council: flags.Council = None,
    config: flags.Config = None,
    tiers: flags.Tiers = False,
    out: flags.Out = None,
    electors: Annotated[int, Option(metavar="D", help="How many draft criteria.")] = 6,
    candidates: Annotated[
        int | None, Option(metavar="N", help="The field's size. Default: 6, or a file's own.")
    ] = None,
    rounds: flags.Rounds = 1,
    policy: flags.Policy = None,
    eps: flags.Eps = None,
    weight_slack: flags.WeightSlack = None,
    tau_g: flags.TauG = None,
    tau_n: flags.TauN = None,
    allow_packages: flags.AllowPackages = None,
    apt: flags.Apt = None,
    trusted: flags.Trusted = False,
    search: flags.Search = None,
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
    """Settle a question, or a decision file, by running checks."""
    question_or_path, paths = _split(words or [], context or [])
    if dry_run:
        plan = tournament.plan(
            question_or_path,
            context=paths,
            constitution=constitution,
            council=council,
            config=config,
            tiers=tiers,
            electors=electors,
            candidates=candidates,
            ratify=ratify,
            rounds=rounds,
        )
        print(plan.model_dump_json(indent=2) if as_json else plain(plan.render()))
        return
    with open_ticker() as ticker:
        verdict = tournament.decide(
            question_or_path,
            context=paths,
            constitution=constitution,
            council=council,
            config=config,
            tiers=tiers,
            out=out,
            electors=electors,
            candidates=candidates,
            rounds=rounds,
            policy=policy.value if policy else None,
            eps=eps,
            weight_slack=weight_slack,
            tau_g=tau_g,
            tau_n=tau_n,
            allow_packages=flags.names(allow_packages),
            apt=flags.names(apt),
            trusted=trusted,
            search=search,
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


def resume(
    record: flags.RecordFolder,
    allow_packages: flags.AllowPackages = None,
    budget: flags.Budget = None,
    sandbox: flags.SandboxAsBegun = None,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    require: flags.Require = None,
    expect: flags.Expect = None,
    baseline: flags.Baseline = None,
    as_json: flags.Json = False,
) -> None:
    """Go on with a run, repeating no finished call."""
    if resume_if_votes(record, as_json=as_json, budget=budget):
        return
    with open_ticker() as ticker:
        verdict = tournament.resume(
            record,
            allow_packages=flags.names(allow_packages) or None,
            budget=budget,
            sandbox=sandbox.value if sandbox else None,
            workers=workers,
            cluster=cluster,
            progress=ticker,
            consent=ticker.consent,
            ratifier=ticker.ratifier,
        )
    give(verdict, as_json, require, expect, baseline, {"workers": workers, "cluster": cluster})


def replay(
    record: flags.RecordFolder,
    rerun: Annotated[bool, Option("--rerun", help="Execute again and report drift.")] = False,
    sandbox: flags.Sandbox = flags.SandboxChoice.auto,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    require: flags.Require = None,
    expect: flags.Expect = None,
    baseline: flags.Baseline = None,
    as_json: flags.Json = False,
) -> None:
    """Check a record's hashes and recompute its verdict."""
    if replay_if_votes(record, as_json=as_json):
        return
    with open_ticker() as ticker:
        result = tournament.replay(
            record,
            rerun=rerun,
            sandbox=sandbox.value,
            workers=workers,
            cluster=cluster,
            progress=ticker,
        )
    give(result, as_json, require, expect, baseline)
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
    baseline: flags.Baseline = None,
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
    give(ruling, as_json, require, expect, baseline)


def _split(words: list[str], context: list[str]) -> tuple[str | None, list[str]]:
    """`--context a b` reaches us as one option and one more argument."""
    if len(words) > 1 and not context:
        raise tournament.InputError("Give one question, in quotes, or one path.")
    subject = next((word for word in words if not os.path.exists(word)), next(iter(words), None))
    paths = [*context, *(word for word in words if word is not subject)]
    if subject != "-":
        return subject, paths
    from tournament.common.user_files import MAX_TEXT_BYTES, decode

    # The line break marks it as a question, whatever it looks like.
    return decode(sys.stdin.buffer.read(MAX_TEXT_BYTES), "stdin") + "\n", paths
