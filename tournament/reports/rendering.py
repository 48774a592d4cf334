"""From a record to a report's text."""

import datetime
import fnmatch
import functools
import os
import re
import shlex
from pathlib import Path
from typing import Literal

import jinja2

from forge.measures import show
from tournament.common import journal
from tournament.common.user_files import did_you_mean
from tournament.decision.loading import FILE_NAME
from tournament.domain import differences, display, round_display
from tournament.errors import InputError
from tournament.record.folder import VERDICT
from tournament.record.withdrawn import refuse_withdrawn
from tournament.reports import bracket, charts, escaping, junit, listings, suite_tables, tradeoff
from tournament.reports.data import ReportData

Format = Literal["html", "markdown", "adr", "junit"]

MAX_COMMENT = 65_536
"""GitHub refuses a longer comment."""
_TEMPLATES = {"html": "page.html", "markdown": "summary.md", "adr": "adr.md", "junit": "junit.xml"}
_BY_SUFFIX: dict[str, Format] = {".html": "html", ".htm": "html", ".xml": "junit"}
_RECORD_PARTS = (journal.NAME, VERDICT, FILE_NAME, "constitution.*.json", "candidates", "checks")


def report(
    record: str | os.PathLike[str],
    format: Format | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    candidate: str | None = None,
) -> str:
    """Verify a record and return its report, writing it to `out` too if that is given.

    With no `format`, the suffix of `out` decides (.html, .xml), and otherwise it is Markdown.
    `candidate` keeps a JUnit report to that one's cells. Raises `RecordError` if the record does
    not verify, and then writes nothing.
    """
    format = format or _BY_SUFFIX.get(Path(out or "").suffix.lower(), "markdown")
    if format not in _TEMPLATES:
        raise InputError(f"There is no format {format!r}. Use one of: {', '.join(_TEMPLATES)}.")
    if candidate is not None and format != "junit":
        raise InputError("--candidate is for --format junit. Add that, or leave it out.")
    data = ReportData.read(Path(record))
    known = [one.id for one in data.candidates]
    if candidate is not None and candidate not in known:
        refuse_withdrawn(candidate, data.verdict.rounds, data.folder)
        hint = did_you_mean(candidate, known) or f" It has: {', '.join(known)}."
        raise InputError(f"{record} has no candidate {candidate!r}.{hint}")
    text = render(data, format, candidate)
    if out is not None:
        _write(Path(out), text, data.folder)
    return text


def render(data: ReportData, format: Format, candidate: str | None = None) -> str:
    name = _TEMPLATES[format]
    template = _environment(markdown=name.endswith(".md")).get_template(name)
    values = {"d": data, "v": data.verdict, "only": candidate}
    text = template.render(values, brief=False)
    if format == "markdown" and len(text.encode()) > MAX_COMMENT:
        return template.render(values, brief=True)
    return text


def guard_command(data: ReportData) -> str:
    """What reruns the decision, and exits 1 once its outcome no longer holds."""
    verdict, folder = data.verdict, data.folder.absolute()
    if folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    words = ["tournament", "decide", re.sub(r"^(?=[-~])", "./", folder.as_posix())]
    if verdict.shortlist:
        words += ["--expect", verdict.winner or verdict.shortlist[0]]
    if verdict.mode != "PARETO":
        words += ["--require", "single"]
    return shlex.join(words)


@functools.cache
def _environment(markdown: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tournament.reports"),
        autoescape=True,
        finalize=escaping.for_markdown if markdown else escaping.for_markup,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        clip=escaping.clip,
        in_list=escaping.in_list,
        with_command=differences.with_command,
        fenced=escaping.fenced,
        percent=display.percent,
        thousands="{:,}".format,
    )
    environment.globals.update(
        controls=listings.controls,
        diff=listings.diff,
        differences=differences,
        figure_lines=display.figures,
        problems=display.problems,
        test_tables=suite_tables.tables,
        final=bracket.final,
        measure_charts=charts.measure_charts,
        guard_command=guard_command,
        weight_ranges=charts.weight_ranges,
        listing=listings.listing,
        plot=tradeoff.plot,
        show=show,
        shown_rounds=round_display.shown_rounds,
        suites=junit.suites,
        today=datetime.date.today,
    )
    return environment


def _write(out: Path, text: str, record: Path) -> None:
    target, home = Path(os.path.realpath(out)), record.resolve()
    parts = target.relative_to(home).parts if target.is_relative_to(home) else ()
    if parts and any(fnmatch.fnmatch(parts[0], part) for part in _RECORD_PARTS):
        raise InputError(f"{out} is part of the record. Give --out another file.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(text.encode())
    except OSError as error:
        raise InputError(
            f"{out} cannot be written: {error.strerror}. Give --out another file."
        ) from None
