"""Whom the search compares, on which functions, and what the tests or checks pass to those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from forge.criteria import digest
from forge.differences.inside.comparing import HAS_DEFAULT, raised
from forge.seams import together
from forge.search.calls import Names
from forge.search.definitions import parse, types_of
from forge.search.exploring import Subject
from forge.search.fitting import fits
from forge.search.modules import MODULE, checked_functions
from forge.search.plan import Arguments, SearchPlan
from forge.search.recording import recorded_calls, recording_files
from forge.search.refusals import on_purpose
from forge.search.subclasses import loses_subclass
from forge.search.trials import Trial, all_raise
from sandbox.jobs import Job, Program, Script
from tournament.evidence.scorecard import Evidence
from tournament.phases.existing import EXISTING
from tournament.phases.run import Run
from tournament.repositories.searching import plan_search

_CONTROL = "known good "
_MOST_CONTROLS = 2
_MOST_CHECKS = 3
_WRONG_TYPE = ("raises TypeError", "raises AttributeError")
Seen = Mapping[str, Sequence[Arguments]]


@dataclass(frozen=True)
class Scope:
    plan: SearchPlan
    subjects: dict[str, Subject]
    recordings: list[Job]
    old: str | None
    """The code that was there before: the base, or the user's own."""
    refereed: bool = False

    @property
    def compared(self) -> list[str]:
        return [name for name in self.subjects if not name.startswith(_CONTROL)]

    def matters(self, trial: Trial, seen: Seen) -> bool:
        """An input of another type counts only if a refusal is gained, lost or changed."""
        if trial.probe == "subclass":
            return loses_subclass(trial, self.old)
        if not self._makes_sense(trial) or self._only_containers_differ(trial):
            return False
        old = trial.outcomes.get(self.old or "", "")
        if on_purpose(old, self.plan.types[trial.function.module].refusals):
            return True
        if trial.plain:
            return self._breaks_a_cache(trial, trial.plain, seen)
        refusals = {raised(trial.outcomes[a]) for a in self.compared if a in trial.outcomes}
        return len(refusals) > 1 or self.fits(trial, seen)

    def fits(self, trial: Trial, seen: Seen, arguments: Arguments | None = None) -> bool:
        one, arguments = trial.function, arguments or trial.arguments
        return fits(one, arguments, seen.get(one.key, ()), self.plan.types[one.module])

    def _breaks_a_cache(self, trial: Trial, plain: Trial, seen: Seen) -> bool:
        old, one = trial.outcomes.get(self.old or ""), trial.function
        if trial.probe == "changed":
            # Old code that hands out its own state has promised nothing.
            return old is None or old == plain.outcomes.get(self.old or "")
        if trial.probe == "after":
            return self.fits(trial, seen) and bool(old or self.fits(trial, seen, trial.before))
        if self.fits(trial, seen):
            return True
        refused = any("unhashable type" in text for text in trial.outcomes.values())
        if not old or raised(old) or not refused:
            return False
        # The old code takes it. A list will do for a tuple, and for whatever no hint rules out.
        for_tuple = any(v[0] == "(" and trial.arguments[k] != v for k, v in plain.arguments.items())
        bare = one.model_copy(update={"written": ()})
        return for_tuple or fits(bare, trial.arguments, (), self.plan.types[one.module])

    def _only_containers_differ(self, trial: Trial) -> bool:
        """In a function that the old code lacks, a dict is as good as a defaultdict."""
        texts = {text.replace(HAS_DEFAULT, "") for text in trial.outcomes.values()}
        return self.old in trial.unimported and len(texts) == 1

    def _makes_sense(self, trial: Trial) -> bool:
        """How an input that makes no sense is refused is nobody's concern."""
        if self.old:
            return not (
                all_raise(trial) and trial.outcomes.get(self.old, "").startswith(_WRONG_TYPE)
            )
        controls = trial.groups([name for name in self.subjects if name.startswith(_CONTROL)])
        if len(controls) > 1 or any(raised(kind) for kind, _ in controls):
            return False
        # Only referees can read whether the interface allows an input that one twin refuses.
        refusals = map(raised, (trial.outcomes.get(name, "") for name in self.compared))
        return not (all(refusals) if self.refereed else any(refusals))

    async def seen(self, run: Run, names: Names) -> dict[str, list[Arguments]]:
        outcomes = await together(
            run.runner.run(("search", "record", str(n)), job)
            for n, job in enumerate(self.recordings)
        )
        report = "\n".join(one.report or one.output for one in outcomes)
        for path in {one.path for one in self.plan.functions if one.module == MODULE}:
            report = report.replace(f'["{PurePosixPath(path).stem}", ', f'["{MODULE}", ')
        return recorded_calls(report, names, self.plan.same_state)


def scope_of(run: Run, evidence: Evidence, among: Sequence[str] = ()) -> Scope | None:
    """`among` names whom to compare, in place of those whom the verdict turns on."""
    base = evidence.field.reference
    if not run.decision.base:
        return _of_twins(evidence, among, refereed=run.roster is not None)
    out = evidence.eliminated - evidence.disputed
    rivals = [a for a in among or evidence.lineup.runnable if a != base and a not in out]
    field = [evidence.lineup.runnable[name] for name in rivals]
    if not (base and rivals):
        return None
    if any(one.round > 1 for one in field):
        # Challengers may change functions that nobody before them did.
        plan = plan_search(run.decision.model_copy(update={"candidates": field}))
    else:
        plan = run.decision.search or plan_search(run.decision)
    if not plan:
        return None
    subjects = {name: subject_of(evidence, name) for name in (base, *rivals)}
    machine, program = subjects[base]
    jobs = [machine.job(program, plan.recording)] if plan.recording else []
    return Scope(plan, subjects, jobs, base)


def subject_of(evidence: Evidence, name: str) -> Subject:
    candidate = evidence.lineup.runnable[name]
    assert candidate.program is not None
    return Subject(candidate.machine(evidence.lineup.machine), candidate.program)


def _source(program: Program) -> str:
    file = program.files.get(program.module or "")
    return file.text if file else ""


def _of_twins(evidence: Evidence, among: Sequence[str], refereed: bool) -> Scope | None:
    """A winner and its twins; with the user's own code, that and the whole shortlist."""
    lineup, ruling = evidence.lineup, evidence.ruling
    old = EXISTING if EXISTING in lineup.runnable and lineup.frozen.commissions else None
    names = [*ruling.shortlist, *ruling.twins] if old or ruling.twins else []
    if among:
        names, old = list(among), old if old in among else None
    subjects = {
        name: subject
        for name in ([*names, old] if names and old else names)
        if name in lineup.runnable and _source((subject := subject_of(evidence, name)).program)
    }
    if len({digest(one.program) for one in subjects.values()}) < 2:
        return None
    checks = [one.check for one in lineup.criteria if one.check]
    scripts = [(one, one.test) for one in checks if isinstance(one.test, Script)]
    text = "\n".join(script.source.text for _, script in scripts)
    # A module may only import what it offers, so the first that defines it speaks for all.
    for machine, leader in subjects.values():  # noqa: B007
        path, source = leader.module or "", _source(leader)
        rivals = [_source(one.program) for one in subjects.values()]
        if functions := checked_functions(path, source, text, rivals):
            break
    else:
        return None
    types = {MODULE: types_of(parse(source))}
    plan = SearchPlan(functions=tuple(functions), types=types, same_state=False)
    files = leader.files | recording_files({path: source}, functions)
    recorder = leader.model_copy(update={"files": files})
    plain = [(check, script) for check, script in scripts if not check.measure][:_MOST_CHECKS]
    controls = next((check.must_pass for check, _ in plain if check.must_pass and not old), ())
    for number, control in enumerate(controls[:_MOST_CONTROLS]):
        subjects[f"{_CONTROL}{number}"] = Subject(lineup.machine, control)
    jobs = [machine.job(recorder, script) for _, script in plain]
    return Scope(plan, subjects, jobs, old if old in subjects else None, refereed)
