"""The command that writes a record out as a report."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from tournament.cli import flags


class FormatChoice(StrEnum):
    html = "html"
    markdown = "markdown"
    adr = "adr"
    junit = "junit"


def report(
    record: flags.RecordFolder,
    format: Annotated[
        FormatChoice | None, Option(help="Default: by the suffix of --out, else markdown.")
    ] = None,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="Default: stdout.")
    ] = None,
    candidate: Annotated[
        str | None, Option(metavar="ID", help="junit: only this candidate's cells.")
    ] = None,
) -> None:
    """Verify a record and write it as HTML, Markdown, an ADR or JUnit XML."""
    from tournament.reports import rendering

    file = None if out == Path("-") else out
    text = rendering.report(record, format.value if format else None, out=file, candidate=candidate)
    if file is None:
        # The HTML and the XML declare UTF-8, whatever the locale is.
        sys.stdout.buffer.write(text.encode())
