"""The `tournament` command. Its modules import the library late, so that `--help` is quick."""

import gc
import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from tournament.cli import (
    ask,
    authoring,
    cache,
    compare,
    decide,
    doctor,
    evaluation,
    improve,
    providers,
    ratify,
    report,
    results,
    rule,
    skill,
    votes,
)
from tournament.cli.streams import guarded_streams
from tournament.cli.waiting import print_wait
from tournament.common.safe_text import plain
from tournament.errors import TournamentError, WaitingForAnswers, WaitingForRatification

INTERRUPTED = 130

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tournament {version('tournament')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Settle an engineering choice with executed checks: models propose, evidence decides."""


def _with_exit_codes(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except (TournamentError, KeyboardInterrupt) as stop:
            if isinstance(stop, WaitingForAnswers | WaitingForRatification):
                print_wait(stop, arguments["as_json"])
            lines = [str(stop) or "Interrupted.", *getattr(stop, "__notes__", ())]
            print(plain("\n".join(lines)), file=sys.stderr)
            raise typer.Exit(getattr(stop, "exit_code", INTERRUPTED)) from None

    return run


_COMMANDS: dict[str, Callable[..., None]] = {
    "decide": decide.decide,
    "compare": compare.compare,
    "resume": decide.resume,
    "ratify": ratify.ratify,
    "rule": rule.rule,
    "improve": improve.improve,
    "replay": decide.replay,
    "gate": decide.gate,
    "report": report.report,
    "apply": results.apply,
    "export": results.export,
    "init": authoring.init,
    "check": authoring.check,
    "schema": authoring.schema,
    "ask": ask.ask,
    "vote": votes.vote,
    "validate": votes.validate,
    "eval": evaluation.evaluate,
    "calibrate": evaluation.calibrate,
    "providers": providers.providers,
    "doctor": doctor.doctor,
    "cache": cache.cache,
}
for _name, _command in _COMMANDS.items():
    app.command(_name)(_with_exit_codes(_command))

_skill = typer.Typer(help="The Claude Code skill.", no_args_is_help=True)
_skill.command("install")(_with_exit_codes(skill.install))
app.add_typer(_skill, name="skill")


def main() -> None:
    # A shell's background job starts with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # CI ends a job with SIGTERM, which should clean up as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    # httpx tries to import a command line of its own, which takes 50 ms, and does without it.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # Importing makes many objects and no garbage, so frequent collections only slow the start.
    gc.set_threshold(50_000)
    with guarded_streams():
        app(prog_name="tournament")
