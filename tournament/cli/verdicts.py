"""What the commands that give a verdict share: progress, printing and the exit code."""

import json
import sys
from typing import TYPE_CHECKING, Any

from typer import Exit

import tournament
from tournament.cli import flags
from tournament.common.safe_text import plain

if TYPE_CHECKING:
    from tournament.terminal.progress import Ticker


def open_ticker() -> "Ticker":
    from tournament.terminal.progress import Ticker

    return Ticker()


def put_questions(verdict: "tournament.Verdict", **how: Any) -> "tournament.Verdict":
    """The verdict once a person has answered what they will. Each answer may settle the rest."""
    from tournament.terminal.asking import ask, someone_is_there

    asked: set[str] = set()
    while verdict.record and someone_is_there():
        found = next((d for d in verdict.differences if d.open and d.id not in asked), None)
        if found is None or (answer := ask(found)) is None:
            break
        asked.add(found.id)
        if answer != "skip":
            with open_ticker() as ticker:
                verdict = tournament.rule(
                    verdict.record, found.id, **answer, **how, progress=ticker
                )
    return verdict


def give(
    ruling: "tournament.Ruling",
    as_json: bool,
    require: flags.Requirement | None,
    expect: str | None,
    baseline: str | None,
    asking: dict[str, Any] | None = None,
) -> None:
    """With `asking`, the arguments for `rule`, a person at the terminal may answer at once."""
    if as_json:
        report = ruling.model_dump(mode="json")
        # What a caller needs most comes first, in case the output is cut.
        first = {key: report[key] for key in ("mode", "winner", "record") if key in report}
        print(json.dumps(first | report, indent=2))
    else:
        from tournament.terminal.report import print_ruling

        print_ruling(ruling)
        if asking is not None and isinstance(ruling, tournament.Verdict) and sys.stdout.isatty():
            before, ruling = ruling, put_questions(ruling, **asking)
            if ruling is not before:
                print_ruling(ruling)
    if unmet := ruling.unmet(single=bool(require), expect=expect, baseline=baseline):
        print(plain("\n".join(unmet)), file=sys.stderr)
        raise Exit(1 if baseline in (None, *ruling.scores, *ruling.invalid) else 2)
