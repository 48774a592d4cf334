"""The commands that measure the tournament itself: eval and calibrate."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import tournament
from tournament.cli import flags
from tournament.common.safe_text import plain
from tournament.terminal.messages import tell

if TYPE_CHECKING:
    from tournament.evaluation.patches.scores import PatchEvaluation

Recordings = Annotated[
    list[Path] | None,
    Argument(metavar="[RUN]...", help="Folders or files that eval wrote. Default: those shipped."),
]


def evaluate(
    recordings: Recordings = None,
    listing: Annotated[bool, Option("--list", help="Print the suite's tasks.")] = False,
    tasks: Annotated[str | None, Option(metavar="IDS", help="a,b, speed or all.")] = None,
    arms: Annotated[
        str | None,
        Option(
            metavar="NAMES",
            help="Of one,majority,synthesis,elite,strict,classic,independent; "
            "or tests,reader,compare.",
        ),
    ] = None,
    council: Annotated[
        str | None, Option(metavar="WHO", help="Run live: host, or a paid council's dry run.")
    ] = None,
    config: flags.Config = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: .tournament/eval.")] = None,
    electors: Annotated[int | None, Option(metavar="D", help="Default: 6.")] = None,
    candidates: Annotated[int | None, Option(metavar="N", help="Default: 6.")] = None,
    voters: Annotated[int | None, Option(metavar="N", help="In a baseline. Default: 3.")] = None,
    rounds: Annotated[
        int | None, Option(metavar="N", help="The first, and those of challengers. Default: 1.")
    ] = None,
    retime: Annotated[
        bool, Option("--retime", help="Time a RUN's speed tasks again. No model is asked.")
    ] = False,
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
    patches: Annotated[
        Path | None, Option(metavar="FILE", help="Measure compare, on these labelled patches.")
    ] = None,
    clone: Annotated[
        list[str] | None, Option(metavar="REPO=PATH", help="For --patches: a local clone.")
    ] = None,
    python: Annotated[
        str | None, Option(metavar="A,B", help="For --patches: the first that a project accepts.")
    ] = None,
    count: Annotated[int | None, Option(metavar="N", help="For --patches: draw N tasks.")] = None,
    unsolved: Annotated[
        int | None, Option(metavar="N", help="Of --count, those with no right patch.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Of that draw. Default: 0.")] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="For --patches: as compare's.")
    ] = None,
    search: Annotated[int | None, Option(metavar="N", help="For --patches: as compare's.")] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Tasks at once. Default: 1.")] = None,
    as_json: flags.Json = False,
) -> None:
    """Compare the tournament with simply asking models, on tasks with known answers."""
    from tournament.evaluation import api, tables
    from tournament.evaluation.patches.api import evaluate_patches, replay_patch_evaluation
    from tournament.evaluation.patches.endings import holds_patch_results
    from tournament.evaluation.suite import suite

    drawn: dict[str, Any] = {"count": count, "unsolved": unsolved, "seed": seed}
    drawn |= {"timeout": timeout, "search": search}
    if patches:
        unused = {"electors": electors, "candidates": candidates, "voters": voters}
        unused |= {"rounds": rounds, "retime": retime}
        _refuse_with_patches(unused | {"seal-key": seal_key, "list": listing, "dry-run": dry_run})
        if recordings:
            raise tournament.InputError("--patches runs into --out DIR. Leave out the RUN.")
        if council is not None and council.strip() != "host" and not execute:
            raise tournament.InputError("That council is paid for. Add --execute --budget USD.")
        figures = evaluate_patches(
            patches,
            clones=_clones(clone or ()),
            council=council,
            config=config,
            out=out,
            tasks=flags.names(tasks),
            arms=flags.names(arms),
            python=flags.names(python),
            budget=budget,
            sandbox=sandbox.value,
            jobs=1 if jobs is None else jobs,
            workers=workers,
            export=export,
            note=note,
            tell=lambda line: print(plain(line), file=sys.stderr),
            **drawn,
        )
        _print_patch_figures(figures, as_json)
        raise Exit(3 if any(task.failed for task in figures.patch_tasks) else 0)
    _refuse(drawn | {"clone": clone or None, "python": python}, "--patches")
    if recordings and any(map(holds_patch_results, recordings)):
        _refuse({"tasks": tasks, "arms": arms, "council": council, "export": export}, "--patches")
        _refuse({"jobs": jobs}, "--patches")
        _refuse_with_patches({"rounds": rounds, "retime": retime})
        _print_patch_figures(replay_patch_evaluation(recordings), as_json)
        return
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
        "rounds": rounds,
    }
    if retime and (council or export or arms or len(recordings or ()) != 1):
        raise tournament.InputError(
            "--retime takes one run, and no --council, --arms or --export: "
            "tournament eval DIR --retime"
        )
    if council is None:
        live = {"out": out, "budget": budget, "seal-key": seal_key, "jobs": jobs}
        _refuse(
            live | sizes | {"execute": execute or None, "dry-run": dry_run or None}, "--council"
        )
        if export is None:
            _refuse({"note": note or None}, "--export")
        elif recordings and len(recordings) == 1:
            api.export_evaluation(recordings[0], export, note=note, **chosen)
        else:
            raise tournament.InputError("--export takes one run: tournament eval DIR --export FILE")
        if retime and recordings:
            result = api.retime_evaluation(
                recordings[0], tasks=chosen["tasks"], sandbox=sandbox.value, progress=tell
            )
        else:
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
        how["jobs"] = 1 if jobs is None else jobs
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


def _refuse_with_patches(given: dict[str, Any]) -> None:
    for flag in (flag for flag, value in given.items() if value):
        raise tournament.InputError(f"--{flag} has no meaning with --patches. Leave it out.")


def _clones(given: Sequence[str]) -> dict[str, str]:
    for one in (one for one in given if not all(one.partition("="))):
        raise tournament.InputError(f"--clone {one}: write it as REPO=PATH, such as a/b=../b.")
    return {name: path for name, _, path in (one.partition("=") for one in given)}


def _print_patch_figures(figures: "PatchEvaluation", as_json: bool) -> None:
    from tournament.evaluation.patches.tables import patches_text

    print(figures.model_dump_json(indent=2) if as_json else plain(patches_text(figures)))
