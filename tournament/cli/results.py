"""The commands that take something out of a record: apply and export."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tournament
from tournament.cli import flags
from tournament.common.safe_text import plain

Preferred = Annotated[
    bool, Option("--preferred", help="Take the one that the verdict prefers, if it prefers one.")
]


def apply(
    record: flags.RecordFolder,
    candidate: Annotated[str | None, Argument(metavar="ID", help="Default: the winner.")] = None,
    to: Annotated[
        Path, Option(metavar="PATH", help="The checkout, folder or module file to put it in.")
    ] = Path(),
    preferred: Preferred = False,
    in_place: Annotated[
        bool, Option("--in-place", help="Replace the functions of your own --context code.")
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Put the winner in the working tree. A conflict changes nothing."""
    done = tournament.apply(record, candidate, to=to, preferred=preferred, in_place=in_place)
    head = f"Applied {done.candidate} in {done.folder}:"
    if not done.files:
        head = f"{done.candidate} is already in {done.folder}. Nothing was changed."
    lines = [head, *(f"  {name}" for name in done.files), *done.notes]
    print(done.model_dump_json(indent=2) if as_json else plain("\n".join(lines)))


def export(
    record: flags.RecordFolder,
    tests: Annotated[Path, Option(metavar="DIR", help="Where to write the pytest files.")],
    candidate: Annotated[
        str | None, Option(metavar="ID", help="Whose tests to take. Default: the winner's.")
    ] = None,
    module: Annotated[
        str | None, Option(metavar="PATH", help="Your module, for checks that call one.")
    ] = None,
    preferred: Preferred = False,
    as_json: flags.Json = False,
) -> None:
    """Write a record's checks as plain pytest files, which run without tournament."""
    done = tournament.export(
        record, tests=tests, candidate=candidate, module=module, preferred=preferred
    )
    lines = [
        f"Wrote {done.file}, which tests: {', '.join(done.criteria)}.",
        *done.notes,
        f"Next, in your project's folder: python -m pytest {shlex.quote(str(done.file))}",
    ]
    print(done.model_dump_json(indent=2) if as_json else plain("\n".join(lines)))
