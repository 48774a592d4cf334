"""Rounds of challengers. One stays only if it holds on unseen inputs and the round gains."""

from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from tournament.common.concurrency import wave
from tournament.domain.decision import Candidate
from tournament.domain.lineup import Additions
from tournament.domain.rounds import ChallengerReport
from tournament.evidence import challengers as judged
from tournament.evidence.challengers import Dismissal
from tournament.evidence.round import confirm, measure_anew
from tournament.evidence.round_notes import round_notes, unseen_note, why_no_round
from tournament.evidence.scorecard import Evidence
from tournament.evidence.speed_task import speed_task
from tournament.loop.amending import Step, amend, is_amended, stored_additions
from tournament.loop.refereeing import refer
from tournament.phases.challenging.briefing import Briefing, briefing_for
from tournament.phases.challenging.probing import probe, programs_run, went_silent
from tournament.phases.challenging.slowdowns import find_slowdowns
from tournament.phases.challenging.unseen import Unseen, try_unseen, untested
from tournament.phases.challenging.writing import write_challengers
from tournament.phases.examining.subject import Subject
from tournament.phases.run import Run
from tournament.phases.search import search_among


async def challenge(run: Run, evidence: Evidence, rounds: int) -> Evidence:
    """Takes confirmed evidence, and returns it confirmed."""
    for _ in range(rounds):
        run.reporter.begin("bracket")
        number = len(evidence.lineup.rounds) + 1 if evidence.lineup.rounds else 2
        evidence = await _Round(run, number, before=evidence, now=evidence).play()
        if not evidence.lineup.rounds[-1].gained:
            break
    return evidence


@dataclass
class _Round:
    run: Run
    number: int
    before: Evidence
    now: Evidence
    entered: Sequence[Candidate] = ()
    reports: dict[str, ChallengerReport] = field(default_factory=dict)
    """Of the challengers that are out."""
    held_on: dict[str, str] = field(default_factory=dict)
    """By challenger, the unseen inputs that it passed."""
    caveats: dict[str, str] = field(default_factory=dict)

    @property
    def left(self) -> list[str]:
        return [one.id for one in self.entered if one.id not in self.reports]

    async def play(self) -> Evidence:
        if not is_amended(self.run.record, f"round-{self.number}/write"):
            if why := why_no_round(self.before):
                await self._close([why])
                return self.now
            self.run.reporter.tell(f"Round {self.number}: models are writing challengers.")
        briefing = await briefing_for(self.run, self.number, self.before)
        await self._enter(briefing)
        self._dismiss({c.id: judged.screened(self.before, self.now, c) for c in self.entered})
        behind = [name for name, one in self.reports.items() if one.fate == "no-gain"]
        await self._try(briefing, self.left)
        await self._try_again(briefing, behind)
        await self._settle()
        gained = judged.gainers(self.before, self.now, self.left)
        reports = [self._report(one) for one in self.entered]
        held = (self.held_on[name] for name in self.left if name in self.now.ruling.shortlist)
        await self._close([*round_notes(self.before, self.now, gained, reports), *held])
        return self.now

    async def _enter(self, briefing: Briefing) -> None:
        async def write(run: Run, evidence: Evidence) -> Additions:
            written = tuple(await write_challengers(run, briefing))
            amendment = evidence.lineup.sealed(reason="Challengers entered.", candidates=written)
            return Additions(amendment=amendment if written else None)

        await self._amend("write", write)
        self.entered = [one for one in self.now.lineup.candidates if one.round == self.number]
        sorted_out = partial(judged.sorted_out, self.before, self.left)
        self.now = await measure_anew(self.run.runner, self.now, self.left, sorted_out)

    async def _try_again(self, briefing: Briefing, behind: Sequence[str]) -> None:
        """To be behind a leader says nothing, once the trials have put that leader out."""
        fallen = frozenset(self.before.ruling.shortlist) & self.now.eliminated
        again, record = replace(briefing, fallen=fallen), self.run.record
        # A run that an earlier release began may have gone past this point without it.
        past = is_amended(record, f"{briefing.label}/withdraw-0")
        if not fallen or (past and not is_amended(record, f"{again.label}/examine")):
            return
        for one in self.entered:
            if one.id in behind and not judged.screened(self.before, self.now, one):
                del self.reports[one.id]
        await self._try(again, self._left_of(behind))

    def _left_of(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name not in self.reports]

    async def _try(self, briefing: Briefing, names: Sequence[str]) -> None:
        """Unseen inputs: the checks' variants, an examiner's programs, and generated calls."""
        if not names:
            return
        run, now, label = self.run, self.now, briefing.label
        if not is_amended(run.record, f"{label}/examine"):
            run.reporter.tell(f"Trying unseen inputs on {', '.join(names)}.")
        hopeful = [one for one in self.entered if one.id in names]
        parts: list[Awaitable[Any]] = [
            run.stage(f"{label}/unseen", Unseen, lambda: try_unseen(run, briefing, now, hopeful)),
            self._amend("examine", lambda run, now: probe(run, briefing, now, names), label),
        ]
        unseen, examined = await wave(parts)
        self._note(unseen)
        if examined.workloads and (left := self._left_of(names)):
            timing = partial(find_slowdowns, run, briefing, self.now, examined.workloads, left)
            self._note(await run.stage(f"{label}/workloads", Unseen, timing))
        if left := self._left_of(names):
            await self._compare(briefing, left, unseen)

    def _note(self, found: Unseen) -> None:
        for name, caveat in found.caveats.items():
            self.caveats[name] = f"{self.caveats.get(name, '')} {caveat}".strip()
        self._dismiss(found.dismissed)

    async def _compare(self, briefing: Briefing, names: Sequence[str], unseen: Unseen) -> None:
        """Whoever stays must behave as the leader does, or as the referees allow."""
        run, now = self.run, self.now
        # Where only speed is asked for, the base says what is right, whoever leads.
        base = now.ruling.references if speed_task(now.criteria) else []
        leader = base or [one.id for one in briefing.leaders[:1]]

        async def search(run: Run, evidence: Evidence) -> Additions:
            # The referees must see what the code did before, even if that is out.
            old = filter(None, [Subject(run.decision, evidence).base])
            found = await search_among(run, evidence, [*dict.fromkeys([*leader, *names, *old])])
            notes = tuple(f"Round {self.number}: {note}" for note in found.notes)
            return found.model_copy(update={"notes": notes})

        searched = await self._amend("search", search, briefing.label)
        self.now = await refer(run, f"{briefing.label}/referee", self.now, names, measure=False)
        for name in names:
            programs = programs_run(run, briefing, self.now, name)
            tried = unseen.passed.get(name, []), programs, searched.tried.get(name, 0)
            dismissal = judged.failure(self.now, name)
            for one in leader:
                dismissal = dismissal or judged.open_difference(self.now, name, one)
                if not dismissal and (why := went_silent(briefing, self.now, name, one)):
                    dismissal = Dismissal("differs", why)
            if not (dismissal or any(tried)):
                dismissal = untested("No unseen input could be tried on it")
            self._dismiss({name: dismissal})
            self.held_on[name] = unseen_note(name, *tried)

    async def _settle(self) -> None:
        """Whoever is left is measured anew, without the rest, until the verdict holds."""
        for turn in range(len(self.entered) + 1):
            withdrawn = self.now.lineup.withdrawn
            if gone := tuple(name for name in self.reports if name not in withdrawn):
                amendment = self.now.lineup.sealed(reason="Challengers left.", withdrawn=gone)
                await self._amend(f"withdraw-{turn}", _adding(Additions(amendment=amendment)))
            self.now = await measure_anew(self.run.runner, self.now, self.left)
            self.now = await confirm(self.run.runner, self.now)
            if not (idle := judged.idlers(self.before, self.now, self.left)):
                return
            self._dismiss(idle)

    async def _close(self, notes: Sequence[str]) -> None:
        first = () if self.before.lineup.rounds else (judged.round_of(self.before, 1),)
        this = judged.round_of(self.now, self.number, *map(self._report, self.entered))
        said = tuple(f"Round {self.number}: {note}" for note in notes)
        await self._amend("end", _adding(Additions(notes=said, rounds=(*first, this))))

    async def _amend(self, step: str, adding: Step, label: str = "") -> Additions:
        """It takes no samples, since those count only once it is known who stays."""
        name = f"{label or f'round-{self.number}'}/{step}"
        self.now = await amend(self.run, name, adding, self.now, measure=False)
        return stored_additions(self.run.record, name)

    def _dismiss(self, dismissals: Mapping[str, Dismissal | None]) -> None:
        for one in self.entered:
            if dismissal := dismissals.get(one.id):
                self.reports[one.id] = self._report(one).model_copy(update=dismissal._asdict())

    def _report(self, one: Candidate) -> ChallengerReport:
        rival = judged.rival(self.before, self.now)
        return self.reports.get(one.id) or ChallengerReport(
            **one.model_dump(include={"id", "brief", "parent", "summary"}),
            lines=one.lines,
            fate="kept",
            caveat=self.caveats.get(one.id, ""),
            measures=judged.readings_of(self.now, one.id),
            rival=rival,
            rival_measures=judged.readings_beside(self.now, one.id, rival),
        )


def _adding(additions: Additions) -> Step:
    async def step(run: Run, evidence: Evidence) -> Additions:
        return additions

    return step
