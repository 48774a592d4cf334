"""Whom to sample, in what order, and when to stop.

Every choice follows from the outcomes alone, so that a resumed run makes the same ones.
"""

import math
import random
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from statistics import median

from forge.criteria import Criterion
from forge.measures import typically_meets
from forge.measuring.leads import LOOKS, Leads, all_leads
from forge.measuring.series import FEWEST, GLANCE, TINY, Series, cost
from sandbox.jobs import Outcome

Samples = Mapping[str, Sequence[Outcome]]

_USUAL_TURNS = 15
"""Taken even of a clear lead, unless they are costly: a rare bad run needs a chance to show."""
_COSTLY = 5
"""Seconds on the clock, over all samples."""
_PATIENCE = 30
"""Seconds on the clock, over all samples, after which only an apparent lead is followed up."""
_PATIENCE_EACH = 15
"""Seconds on the clock for each entrant, after which no further batch starts."""
_LONGEST = 600
"""Seconds of whole runs, on the clock or off it, after which no further batch starts."""
_UNTIMED_TURNS = 70
"""The most for memory and values, whose samples do not say how long they took."""
_WORTH_RESOLVING = 0.1
"""A smaller lead counts if the samples show it, but no more are taken to look for one."""


async def take_samples(
    criterion: Criterion,
    names: Sequence[str],
    take: Callable[[Sequence[str]], Awaitable[list[Outcome]]],
    *,
    eps: float,
    decided: Callable[[Samples], bool] = lambda samples: False,
    tell: Callable[[str], None] = lambda line: None,
    more_stored: Callable[[], bool] = lambda: False,
) -> dict[str, list[Outcome]]:
    """Sample in turns, each of which runs everyone who is still in question once.

    `take` runs one batch in the order given. `eps` is the least lead on this measure that counts,
    and `decided` says whether the verdict is fixed already. `more_stored` says whether the record
    holds further samples: an older one may exceed the time limit, and a replay reads them all.
    """
    samples: dict[str, list[Outcome]] = {name: [] for name in names}
    active, done, pace = list(names), 0, 0.0
    # One turn comes first, to find who fails and how long a sample takes.
    for turns in (1, GLANCE, *LOOKS):
        if not active:
            break
        order = [name for turn in range(done, turns) for name in _order(active, turn)]
        if done and not more_stored():
            tell(_progress(criterion, samples, active, turns, pace))
        started = time.monotonic()
        outcomes = await take(order)
        for name, outcome in zip(order, outcomes, strict=True):
            samples[name].append(outcome)
        # A resumed run reads its earlier batches back in no time.
        spent = max(time.monotonic() - started, math.fsum(one.seconds for one in outcomes))
        done, pace = turns, spent / len(order)
        active = [name for name in active if not _has_failed(samples[name])]
        if turns == GLANCE and _glance_will_do(criterion, samples) and decided(samples):
            break
        if turns >= FEWEST and not _too_early(criterion, samples, active, turns):
            whole = math.fsum(sample.seconds for own in samples.values() for sample in own)
            overdue = whole > _LONGEST and not more_stored()
            active = _in_question(criterion, samples, active, turns, eps, overdue)
            if active and decided(samples):
                break
    return samples


def _order(names: Sequence[str], turn: int) -> list[str]:
    """A shuffle and then its mirror image, so that drift and neighbours fall on all alike."""
    chance = random.Random(turn // 2)
    return sorted(names, key=lambda _: chance.random(), reverse=turn % 2 == 1)


def _has_failed(samples: Sequence[Outcome]) -> bool:
    """A sandbox error is tried again, unless there is little else."""
    kinds = [sample.kind for sample in samples]
    hopeless = len(kinds) >= FEWEST and 2 * kinds.count("error") >= len(kinds)
    return hopeless or not {"passed", "error"}.issuperset(kinds)


def _field(criterion: Criterion, samples: Samples) -> dict[str, Series]:
    assert criterion.check is not None
    return {
        name: series
        for name, own in samples.items()
        if not _has_failed(own) and (series := Series.of(criterion.check, own))
    }


def _seconds(criterion: Criterion, samples: Samples) -> float:
    """On the clock so far. Medians keep one stall from ending the sampling."""
    if criterion.check is None or criterion.check.measure != "time":
        return 0
    field = _field(criterion, samples).values()
    return math.fsum(median(one.values.values()) * len(one.values) for one in field)


def _glance_will_do(criterion: Criterion, samples: Samples) -> bool:
    """Whether to report costly, regular times as they are, if the verdict needs no lead here."""
    field = _field(criterion, samples)
    return (
        not criterion.required
        and _seconds(criterion, samples) * FEWEST / GLANCE > _COSTLY
        and all(name in field or _has_failed(own) for name, own in samples.items())
        and all(max(one.values.values()) < 2 * min(one.values.values()) for one in field.values())
    )


def _too_early(criterion: Criterion, samples: Samples, active: Sequence[str], turns: int) -> bool:
    if turns >= _USUAL_TURNS:
        return False
    field = _field(criterion, samples)
    if any(name not in field for name in active):
        return True
    return not (all(one.steady for one in field.values()) or _seconds(criterion, samples) > _COSTLY)


def _in_question(
    criterion: Criterion,
    samples: Samples,
    active: Sequence[str],
    turns: int,
    eps: float,
    overdue: bool,
) -> list[str]:
    """Those of whom more samples could change something."""
    check = criterion.check
    assert check is not None
    field = _field(criterion, samples)
    active = [name for name in active if name in field]
    if criterion.required or not criterion.weight:
        # No ratio decides here. A bar that was missed may yet be met on a quieter machine.
        unmet = [a for a in active if not (field[a].steady or typically_meets(check, samples[a]))]
        return unmet if criterion.required and turns < _USUAL_TURNS else []
    leads = all_leads(field, len(samples))
    seconds = _seconds(criterion, samples)
    if turns < _USUAL_TURNS and not all(math.isfinite(lead.proven) for lead in leads.values()):
        return active  # A large field needs more than the fewest turns to prove anything.
    *_, last_but_one, last = (n for n in LOOKS if check.measure == "time" or n <= _UNTIMED_TURNS)
    if turns >= last or seconds > _PATIENCE_EACH * len(samples) or overdue:
        return []
    race = _Race(field, leads, eps)
    front = [a for a in active if not any(race.clearly_ahead(b, a) for b in field)]
    open_pairs = [(a, b) for a in front for b in active if not race.settled(a, b)]
    late = seconds > _PATIENCE or turns >= last_but_one
    if late and not any(race.seems_ahead(a, b) for a, b in open_pairs):
        return []
    open_pairs = open_pairs or [(a, b) for a in front for b in active if race.may_hide(a, b)]
    return [name for name in active if any(name in pair for pair in open_pairs)]


class _Race:
    """Leads as the gate will see them: as shares, and with the link's cost taken off."""

    def __init__(self, field: Mapping[str, Series], leads: Leads, eps: float) -> None:
        self._field, self._leads, self._eps = field, leads, eps
        self._readings = {name: one.reading() for name, one in field.items()}

    def clearly_ahead(self, a: str, b: str) -> bool:
        """Most of the lead is proven, since it may have to outweigh another criterion."""
        lead = self._leads[a, b]
        return self._share(a, b, lead.proven) > max(self._eps, self._share(a, b, lead.typical) / 2)

    def seems_ahead(self, a: str, b: str) -> bool:
        return self._share(a, b, self._leads[a, b].typical) > max(self._eps, _WORTH_RESOLVING)

    def may_hide(self, a: str, b: str) -> bool:
        """The link's allowance hides an unproven lead in time, which one process could uncover."""
        lead = self._leads[a, b]
        bare = -math.expm1(-max(lead.typical, 0))
        hidden = bare > max(self._eps, _WORTH_RESOLVING, 2 * self._share(a, b, lead.typical))
        timed = self._field[a].check.measure == "time" and not self._good_enough(b)
        return timed and hidden and lead.proven < lead.typical / 2

    def settled(self, a: str, b: str) -> bool:
        ours, theirs = self._leads[a, b], self._leads[b, a]
        if self.clearly_ahead(a, b) or (self._good_enough(a) and self._good_enough(b)):
            return True
        if min(ours.significant, theirs.significant) > 0:
            return True  # One is better in a typical run, and the other at its best.
        most = max(self._share(a, b, ours.possible), self._share(b, a, theirs.possible))
        return most <= max(self._eps, _WORTH_RESOLVING)

    def _share(self, a: str, b: str, lead: float) -> float:
        if lead <= 0 or self._field[a].check.goal == "max":
            return -math.expm1(-max(lead, 0))
        # b's value, were it that far behind, and were the link's cost none of its own.
        mine = max(self._readings[a].value, TINY)
        theirs = mine * math.exp(min(lead, 100)) - self._field[b].overhead
        return 1 - mine / theirs if theirs > mine else 0

    def _good_enough(self, name: str) -> bool:
        check, reading = self._field[name].check, self._readings[name]
        bar = check.good_enough
        ends = (reading.low, reading.high)
        return bar is not None and all(cost(check, end) <= cost(check, bar) for end in ends)


def _progress(
    criterion: Criterion, samples: Samples, active: Sequence[str], turns: int, pace: float
) -> str:
    done = len(samples[active[0]])
    left = math.ceil((turns - done) * len(active) * pace)
    return (
        f"Measuring {criterion.id}: samples {done + 1} to {turns} of {len(active)} "
        f"candidate{'s' * (len(active) != 1)}, about {left} s"
    )
