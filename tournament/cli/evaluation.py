"""The commands that measure the tournament itself: eval and calibrate."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tournament
from tournament.cli import flags
from tournament.common.safe_text import plain
from tournament.terminal.messages import tell

Recordings = Annotated[
    list[Path] | None,
    Argument(metavar="[RUN]...", help="Folders or files that eval wrote. Default: those shipped."),
]


def evaluate(
    recordings: Recordings = None,
    listing: Annotated[bool, Option("--list", help="Print the suite's tasks.")] = False,
    tasks: Annotated[str | None, Option(metavar="IDS", help="a,b or all.")] = None,
    arms: Annotated[
        str | None, Option(metavar="NAMES", help="Of one,majority,synthesis,elite,strict,classic.")
    ] = None,
    council: Annotated[
        str | None, Option(metavar="WHO", help="Run live: host, or a paid council's dry run.")
    ] = None,
    config: flags.Config = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: .tournament/eval.")] = None,
    electors: Annotated[int | None, Option(metavar="D", help="Default: 6.")] = None,
    candidates: Annotated[int | None, Option(metavar="N", help="Default: 6.")] = None,
    voters: Annotated[int | None, Option(metavar="N", help="In a baseline. Default: 3.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the calls, also for host.")] = False,
    execute: Annotated[bool, Option("--execute", help="Make paid calls. Needs --budget.")] = False,
    budget: Annotated[float | None, Option(metavar="USD", help="The cap on a paid run.")] = None,
    seal_key: Annotated[
        Path | None, Option(metavar="FILE", help="Seals a paid run. Default: beside the config.")
    ] = None,
    sandbox: flags.Sandbox = flags.SandboxChoice.auto,
    workers: flags.Workers = None,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write a finished RUN as one recording.")
    ] = None,
    note: Annotated[str, Option(metavar="TEXT", help="For --export: who answered, and how.")] = "",
    as_json: flags.Json = False,
) -> None:
    """Compare the tournament with simply asking models, on questions with known answers."""
    from tournament.evaluation import api, tables
    from tournament.evaluation.suite import suite

    if listing:
        everything = {"tasks": [task.model_dump() for task in suite().values()]}
        print(json.dumps(everything, indent=2) if as_json else tables.suite_text())
        return
    chosen: dict[str, Any] = {"tasks": flags.names(tasks), "arms": flags.names(arms)}
    sizes: dict[str, Any] = {
        "config": config,
        "electors": electors,
        "candidates": candidates,
        "voters": voters,
    }
    if council is None:
        live = {"out": out, "budget": budget, "seal-key": seal_key}
        _refuse(
            live | sizes | {"execute": execute or None, "dry-run": dry_run or None}, "--council"
        )
        if export is None:
            _refuse({"note": note or None}, "--export")
        elif recordings and len(recordings) == 1:
            api.export_evaluation(recordings[0], export, note=note, **chosen)
        else:
            raise tournament.InputError("--export takes one run: tournament eval DIR --export FILE")
        result = api.replay_evaluation([export] if export else recordings or (), **chosen)
    elif recordings or export or note:
        raise tournament.InputError("--council runs live, into --out DIR. Replay or export later.")
    elif dry_run or not (execute or council.strip() == "host"):
        plan = api.plan_evaluation(council, **chosen | sizes)
        lines = [f"Tasks: {plan.tasks}.", plan.render()]
        if plan.prices_sha256:
            lines.append(f"Prices: {plan.prices_sha256}\nTo pay for it: --execute --budget USD")
        print(plan.model_dump_json(indent=2) if as_json else plain("\n".join(lines)))
        return
    else:
        how: dict[str, Any] = {"out": out, "budget": budget, "key": seal_key, "workers": workers}
        result = api.evaluate(council, sandbox=sandbox.value, progress=tell, **chosen | sizes | how)
    print(result.model_dump_json(indent=2) if as_json else plain(tables.evaluation_text(result)))


def calibrate(
    recordings: Recordings = None,
    cases: Annotated[int, Option(metavar="N", help="Synthetic scorecards a scenario.")] = 1000,
    seed: Annotated[int, Option(metavar="N", help="Of the synthetic scorecards.")] = 0,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the plot, as SVG.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Sweep the gate's thresholds: wrong SINGLEs against decisiveness, for both policies."""
    from tournament.evaluation import calibration, tables
    from tournament.evaluation.plot import svg

    if plot and plot.suffix != ".svg":
        raise tournament.InputError(
            f"--plot writes SVG. Give a name that ends in .svg, not {plot}."
        )
    result = calibration.calibrate(recordings or (), cases=cases, seed=seed)
    print(result.model_dump_json(indent=2) if as_json else tables.calibration_text(result))
    try:
        if plot:
            plot.write_text(svg(result), encoding="utf-8")
    except OSError as error:
        raise tournament.InputError(
            f"{plot} cannot be written: {error.strerror}. Give --plot another path."
        ) from None


def _refuse(given: dict[str, Any], needed: str) -> None:
    for flag in (flag for flag, value in given.items() if value is not None):
        raise tournament.InputError(f"--{flag} has no meaning without {needed}. Add that.")
