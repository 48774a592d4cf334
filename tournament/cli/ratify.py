"""`tournament ratify`."""

import json
import shlex
from typing import Annotated

from typer import Option

import tournament
from tournament.cli import flags
from tournament.common.safe_text import plain


def ratify(
    record: flags.RecordFolder,
    accept: Annotated[bool, Option("--accept", help="Accept the draft as it stands.")] = False,
    veto: Annotated[list[str] | None, Option(metavar="ID", help="Accept without ID.")] = None,
    weight: Annotated[
        list[str] | None,
        Option(metavar="ID=N", help="Accept with this weight. It ends ID being required."),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Show a draft constitution; or accept, veto or reweight it."""
    from tournament.terminal.draft import parse_weights
    from tournament.terminal.progress import Ticker

    vetoed, weights = veto or [], parse_weights(weight or [])
    if not (accept or vetoed or weights):
        draft = tournament.draft(record)
        answer = None if as_json else Ticker().ratifier(draft)
        if answer is None:
            raise tournament.WaitingForRatification("The draft is not ratified yet.").at(record)
        vetoed, weights = list(answer.veto), answer.weights
    changes = tournament.ratify(record, veto=vetoed, weights=weights)
    if as_json:
        print(json.dumps({"record": str(record), **changes.model_dump()}, indent=2))
    else:
        print(plain(f"Ratified. To go on: tournament resume {shlex.quote(str(record))}"))
