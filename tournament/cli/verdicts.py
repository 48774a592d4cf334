"""What the commands that give a verdict share: progress, printing and the exit code."""

import json
import sys
from typing import TYPE_CHECKING

from typer import Exit

import tournament
from tournament.cli import flags
from tournament.common.safe_text import plain

if TYPE_CHECKING:
    from tournament.terminal.progress import Ticker


def open_ticker() -> "Ticker":
    from tournament.terminal.progress import Ticker

    return Ticker()


def give(
    ruling: "tournament.Ruling",
    as_json: bool,
    require: flags.Requirement | None,
    expect: str | None,
    baseline: str | None,
) -> None:
    if as_json:
        report = ruling.model_dump(mode="json")
        # What a caller needs most comes first, in case the output is cut.
        first = {key: report[key] for key in ("mode", "winner", "record") if key in report}
        print(json.dumps(first | report, indent=2))
    else:
        from tournament.terminal.report import print_ruling

        print_ruling(ruling)
    if unmet := ruling.unmet(single=bool(require), expect=expect, baseline=baseline):
        print(plain("\n".join(unmet)), file=sys.stderr)
        raise Exit(1 if baseline in (None, *ruling.scores, *ruling.invalid) else 2)
