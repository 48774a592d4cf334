"""`rule`: a person's answer to a difference."""

from collections.abc import Sequence
from pathlib import Path

from forge.differences.types import Difference, DifferenceRuling
from forge.suites.breakage import PASSES
from tournament.common.concurrency import blocking
from tournament.common.user_files import Pathish, did_you_mean, encodable
from tournament.decision.places import host_paths
from tournament.domain.options import RuntimeSettings, SandboxKind
from tournament.domain.verdict import Verdict
from tournament.errors import InputError, how_to_resume
from tournament.evidence.scorecard import Evidence
from tournament.library.cache import enforce_cache_limit
from tournament.library.running import Listener, options_of, require_verdict
from tournament.loop.improving import unfinished
from tournament.loop.replay import recompute
from tournament.loop.ruling import rule_on
from tournament.record.folder import Record, require_journal, writing
from tournament.record.improvement import revised_start
from tournament.record.start import Start

_MOST_NAMED = 10


async def rule_async(
    record: Pathish,
    difference: str,
    *,
    right: str | Sequence[str] = (),
    either: bool = False,
    none: bool = False,
    reason: str = "",
    sandbox: SandboxKind | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Listener | None = None,
) -> Verdict:
    """Say whose outcome is `right` on a difference, or that `either` will do, or `none`.

    It replaces any earlier ruling on it, runs what the new verdict needs, and calls no model. The
    record changes only once that verdict is whole.
    """
    names = [right] if isinstance(right, str) else list(right)
    if bool(names) + either + none != 1:
        raise InputError("Give one answer: --right ID (a candidate, or base), --either or --none.")
    runtime = RuntimeSettings(workers, cluster, progress)
    require_journal(Path(record))
    with writing(Path(record)) as opened:
        verdict, evidence = _verdict_of(opened)
        if unfinished(opened):
            raise InputError(
                f"Rounds of challengers were begun on {record}. {how_to_resume(opened.folder)}\n"
                f"To give them up, delete {opened.pending_folder}."
            )
        found = _find(evidence, difference)
        ruling = DifferenceRuling(
            by="person",
            finding="either" if either else "none" if none else "required",
            right=list(dict.fromkeys(_outcome_of(name, found) for name in names)),
            reason=encodable(reason).strip(),
        )
        if found.ruling and found.ruling.model_copy(update={"criterion": None}) == ruling:
            return verdict
        if evidence.bundles_tests and _excuses_unnamed_tests(found, ruling, evidence):
            raise InputError(
                f"{found.id} stands for {found.count:,} tests, but this older record names only "
                "one, so that answer could excuse a regression. Decide again from its "
                "decision.toml, and rule on each."
            )
        opened.host_paths = host_paths(opened.stage("start", Start).decision, opened.folder)
        start = revised_start(opened)
        options = options_of(**dict(start.options) | ({"sandbox": sandbox} if sandbox else {}))
        start = start.model_copy(update={"options": options})
        try:
            return await rule_on(
                opened, start, runtime, found.model_copy(update={"ruling": ruling})
            )
        finally:
            enforce_cache_limit()


def standing(record: Pathish, difference: str | None = None) -> tuple[Verdict, Difference | None]:
    """What a person is asked about: the verdict as it stands, and one of its differences."""
    verdict, evidence = _verdict_of(Record.existing(Path(record)))
    return verdict, None if difference is None else _find(evidence, difference)


def _verdict_of(record: Record) -> tuple[Verdict, Evidence]:
    """The record's verdict, or an error that says why nothing in it can be ruled on."""
    require_verdict(record)
    if record.format == 1:
        raise InputError(
            f"{record.folder} has record format 1, which holds no differences. Decide again from "
            "its decision.toml."
        )
    return recompute(record)


def _find(evidence: Evidence, name: str) -> Difference:
    known = {one.id: one for one in (*evidence.agreements, *evidence.observed)}
    if name not in known:
        shown = [one.id for one in evidence.differences]
        some = ", ".join(shown[:_MOST_NAMED]) + (", ..." if shown[_MOST_NAMED:] else "")
        hint = did_you_mean(name, shown) or f" It has{f': {some}' if some else ' none'}."
        raise InputError(f"The record has no difference {name!r}.{hint}")
    found = known[name]
    if found.ruling and found.ruling.by == "decision":
        raise InputError(
            f"The criterion {found.criterion} settles {name} by its `same_as`. To allow the "
            "difference, edit the record's decision.toml and decide again."
        )
    if found.criterion not in {one.id for one in evidence.lineup.criteria}:
        raise InputError(
            f"{found.criterion}, which showed {name}, was taken out of this decision. Rule on the "
            "record that has it."
        )
    return found


def _excuses_unnamed_tests(found: Difference, ruling: DifferenceRuling, evidence: Evidence) -> bool:
    base = evidence.field.reference
    passed = any(base in one.candidates and one.outcome == PASSES for one in found.groups)
    excuses = ruling.finding == "either" or bool({*ruling.right} - {PASSES})
    return found.criterion in evidence.base_tests and found.count > 1 and passed and excuses


def _outcome_of(name: str, difference: Difference) -> str:
    outcomes = {a: group.outcome for group in difference.groups for a in group.candidates}
    if name not in outcomes:
        hint = did_you_mean(name, outcomes) or f" Name one of: {', '.join(outcomes)}."
        raise InputError(f"{name!r} has no outcome on {difference.id}.{hint}")
    return outcomes[name]


rule = blocking(rule_async)
