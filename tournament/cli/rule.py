"""`tournament rule`."""

from typing import Annotated, Any

from typer import Argument, Option

import tournament
from tournament.cli import flags
from tournament.cli.verdicts import give, open_ticker, put_questions


def rule(
    record: flags.RecordFolder,
    difference: Annotated[
        str | None,
        Argument(metavar="DIFFERENCE", help="Its id. Default: ask about each that is open."),
    ] = None,
    right: Annotated[
        list[str] | None,
        Option(metavar="ID", help="A candidate, or base, whose outcome is right. Repeatable."),
    ] = None,
    either: Annotated[bool, Option("--either", help="Any of the outcomes will do.")] = False,
    none: Annotated[bool, Option("--none", help="None of the outcomes is right.")] = False,
    reason: Annotated[str, Option(metavar="TEXT", help="Why, for the record.")] = "",
    sandbox: flags.SandboxAsBegun = None,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    require: flags.Require = None,
    expect: flags.Expect = None,
    baseline: flags.Baseline = None,
    as_json: flags.Json = False,
) -> None:
    """Say who is right on a difference, and get the new verdict. It calls no model."""
    from tournament.library.rulings import standing
    from tournament.terminal.asking import ask, someone_is_there

    how: dict[str, Any] = {"workers": workers, "cluster": cluster, "reason": reason}
    how["sandbox"] = sandbox.value if sandbox else None
    answer: dict[str, Any] = {"right": right or (), "either": either, "none": none}
    if difference is None:
        if any(answer.values()):
            raise tournament.InputError(
                "Name the difference that this answers: tournament rule RECORD DIFFERENCE ..."
            )
        verdict = put_questions(standing(record)[0], **how)
        return give(verdict, as_json, require, expect, baseline)
    if not any(answer.values()) and someone_is_there():
        verdict, found = standing(record, difference)
        if not (found and isinstance(given := ask(found), dict)):
            return give(verdict, as_json, require, expect, baseline)
        answer = given
    with open_ticker() as ticker:
        verdict = tournament.rule(record, difference, **answer, **how, progress=ticker)
    return give(verdict, as_json, require, expect, baseline)
