"""Where the leader changes as one criterion's share moves, the others keeping their proportions.

Every sum that ranks the candidates is linear in that share. So a rival can pass the leader only
where a lead of either crosses eps, or where their tie-break scores cross. Floats say roughly when
each lead crosses, and fractions settle the crossings that could put a rival ahead.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from math import inf, lcm
from operator import sub

import numpy as np
from numpy.typing import NDArray

from gate.leads import ROUNDING, Floats
from gate.standing import Standing
from gate.table import ONE, ZERO, Table

Event = tuple[float, float, int, int]
"""Its earliest and latest time, what it adds to a rival's margin, and its place in `_events`."""


class Field:
    """What all sweeps share. Candidates go by their places in `table.survivors`."""

    def __init__(self, table: Table, standing: Standing) -> None:
        names, first = table.survivors, standing.order[0]
        self.table, self.leader = table, names.index(first)
        qualified = first in table.qualified
        peers = {name for name in table.contenders if (name in table.qualified) == qualified}
        self.peers = [place for place, name in enumerate(names) if name in peers]
        self.wins_ties = [name < first and name not in standing.level for name in names]
        self.leads = standing.leads if qualified else None
        rows = [standing.tie_break[name] for name in names]
        numbers = [[table.weigh(row), *row.values()] for row in rows]
        unit = lcm(*{number.denominator for row in numbers for number in row})
        whole = [[n.numerator * (unit // n.denominator) for n in row] for row in numbers]
        gaps = [[*map(sub, row, whole[self.leader])] for row in whole]
        self.gaps, self.parts = [row[0] for row in gaps], [row[1:] for row in gaps]
        """Tie-break scores less the leader's, in all and by criterion, scaled to integers."""
        # Of rivals with the same cells, only the first can ever be named.
        same = self.leads.original if self.leads else range(len(names))
        self.rivals = [*{same[a]: a for a in reversed(self.peers) if a != self.leader}.values()]
        self.level = cache(self._level)

    @np.errstate(all="ignore")
    def _level(self, a: int) -> NDArray[np.bool_]:
        """For each candidate, whether `a` and the leader lead it by exactly as much."""
        leads, first = self.leads, self.leader
        assert leads
        unlike = np.flatnonzero(np.not_equal(leads.kinds[a], leads.kinds[first])).tolist()
        error = leads.error[a] + leads.error[first]
        level: NDArray[np.bool_] = abs(leads.sums[a] - leads.sums[first]) <= error
        for b in np.flatnonzero(level & ~(leads.on_eps[a] & leads.on_eps[first])).tolist():
            level[b] = leads.part(a, b, unlike) == leads.part(first, b, unlike)
        return level


class Sweep:
    """Time runs from 0, at today's share, to 1, where the share is `end`."""

    @np.errstate(all="ignore")
    def __init__(self, field: Field, criterion: int, share: Fraction, end: Fraction) -> None:
        self.field, self.criterion, self.reach = field, criterion, (end - share) / (1 - share)
        self._exact_crossing = cache(self._cross)
        self.beats = np.zeros((len(field.gaps), 0), bool)
        self.early = self.late = np.zeros(self.beats.shape)
        """Each lead crosses eps between these times. If it may never, `late` is infinite."""
        if leads := field.leads:
            eps, self.beats, term = float(field.table.eps), leads.beats, leads.terms[criterion]
            last, error = term, np.where(term, leads.error, 0)
            if not end:
                last = (leads.sums - float(share) * term) / float(1 - share)
                error = 2 * leads.error / float(1 - share)
            before, after = abs(leads.sums - eps), np.where(self.beats, eps - last, last - eps)
            least, most = np.fmax(before - leads.error, 0), before + leads.error
            early = np.fmax(least / (least + after + error) - ROUNDING, 0)
            late = np.fmin(most / (most + after - error) + ROUNDING, inf)
            # A lead that is exactly eps crosses at once, or never.
            at_once = leads.on_eps & (after > error)
            never = (after + error <= 0) | (leads.on_eps & (term == 0) & (eps == 0))
            self.beats = self.beats | at_once
            self.early = np.where(at_once | never, inf, early)
            self.late = np.where(after > error, late, inf)
        self.wins = self.beats.sum(axis=1)

    def first_change(self) -> tuple[Fraction, int] | None:
        """When another candidate takes the lead, and who."""
        found: dict[int, tuple[Fraction, int]] = {}
        when = ONE
        for earliest, rival, margin, events in self._threats():
            if earliest > min(float(when) + ROUNDING, 1):
                break
            if passing := self._passing(rival, margin, events, float(when) + ROUNDING):
                found[rival], when = passing, min(when, passing[0])
        if not found:
            return None
        most = max(margin for time, margin in found.values() if time == when)
        lines = {rival: self._line(rival) for rival in found if found[rival] == (when, most)}

        def best(time: Fraction) -> int:
            return min(lines, key=lambda a: (-lines[a][0] - lines[a][1] * time, a))

        # Of rivals that pass together, the one that is ahead midway to the next event is named.
        steady = best(when) == best(ONE)
        return when, best(when if steady else (when + self._next_event(when)) / 2)

    def _line(self, a: int) -> tuple[int, int]:
        """The tie-break score of `a` less the leader's, at first, and its change. Scaled alike."""
        gap, part = self.field.gaps[a], self.field.parts[a][self.criterion]
        return gap * self.reach.denominator, (part - gap) * self.reach.numerator

    def _tie_break(self, a: int) -> tuple[bool, int, int]:
        """Whether `a` wins a tie with the leader at first, and the time that turns, as a ratio."""
        gap, slope = self._line(a)
        ahead = (gap or slope or self.field.wins_ties[a]) > 0
        return (ahead, -gap, slope) if gap * (gap + slope) < 0 else (ahead, 1, 1)

    def _crossing(self, a: int, b: int) -> Fraction:
        assert self.field.leads
        return self._exact_crossing(self.field.leads.original[a], self.field.leads.original[b])

    def _cross(self, a: int, b: int) -> Fraction:
        leads, eps = self.field.leads, self.field.table.eps
        assert leads
        now = leads.total(a, b)
        slope = (leads.term(a, b, self.criterion) - now) * self.reach
        return min((eps - now) / slope, ONE) if slope and (slope > 0) != (now > eps) else ONE

    def _events(self, rivals: list[int]) -> tuple[Floats, Floats, Floats, Floats]:
        """For each rival: its margin at first, and each event's step, earliest and latest time.

        A win counts 2 and the tie-break 1, so a rival leads once its margin is positive. The events
        are the rival's crossings, then the leader's, then the tie-break's.
        """
        first, leads, c = self.field.leader, self.field.leads, self.criterion
        rows = np.array([[a, first] for a in rivals])
        steps = np.where(self.beats[rows], -2, 2) * [[1], [-1]] * (self.early[rows] < inf)
        for row, a in enumerate(rivals):
            if leads and leads.kinds[a][c] == leads.kinds[first][c]:
                steps[row] *= ~self.field.level(a)  # The same line crosses for both at once.
        ties = [(ahead, n / d, n != d) for ahead, n, d in map(self._tie_break, rivals)]
        ahead, turn, turns = np.array(ties, float).T

        def joined(crossings: Floats, tie_break: Floats) -> Floats:
            return np.column_stack([crossings.reshape(len(rivals), -1), tie_break])

        return (
            2 * (self.wins[rivals] - self.wins[first]) + ahead,
            joined(steps, (1 - 2 * ahead) * turns),
            joined(self.early[rows], (turn - ROUNDING).clip(0)),
            joined(self.late[rows], turn + ROUNDING),
        )

    def _threats(self) -> Iterator[tuple[float, int, int, list[Event]]]:
        """The rivals that would pass the leader with every doubt in their favour, soonest first."""
        first, moving = self.field.leader, self.early < inf
        most, least = (self.beats | moving).sum(axis=1), (self.beats & ~moving)[first].sum()
        rivals = [a for a in self.field.rivals if most[a] >= least]
        if not rivals:
            return
        margins, steps, early, late = self._events(rivals)
        times = np.where(steps > 0, early, late)
        order = np.argsort(times, axis=1)
        ahead = np.take_along_axis(steps, order, 1).cumsum(axis=1) + margins[:, None] > 0
        soonest = np.where(ahead, np.take_along_axis(times, order, 1), inf).min(axis=1)
        for row in np.argsort(np.where(margins > 0, 0, soonest)).tolist():
            places = np.flatnonzero(steps[row])
            columns = early[row, places], late[row, places], steps[row, places].astype(int), places
            events = sorted(zip(*(column.tolist() for column in columns), strict=True))
            yield 0 if margins[row] > 0 else soonest[row], rivals[row], int(margins[row]), events

    def _passing(
        self, rival: int, margin: int, events: list[Event], until: float
    ) -> tuple[Fraction, int] | None:
        """Exactly when `rival` passes the leader, and its extra wins then. Not looked for late."""
        size = self.beats.shape[1]
        for group in _overlapping([(0, 0, 0, -1), *events]):
            if group[0][0] > until:
                break
            if margin + sum(max(step, 0) for _, _, step, _ in group) <= 0:
                margin += sum(step for _, _, step, _ in group)
                continue
            steps = Counter({ZERO: 0})
            for _, _, step, place in group:
                if place == 2 * size:
                    steps[Fraction(*self._tie_break(rival)[1:])] += step
                elif step:
                    a = rival if place < size else self.field.leader
                    steps[self._crossing(a, place % size)] += step
            for time in sorted(steps.keys() - {ONE}):
                if (margin := margin + steps[time]) > 0:
                    return time, margin // 2
        return None

    def _next_event(self, after: Fraction) -> Fraction:
        peers, time = self.field.peers, float(after)
        early, late = self.early[peers], self.late[peers]
        near = (late >= time) & (early <= late[early > time].min(initial=1))
        times = [self._crossing(peers[row], b) for row, b in np.argwhere(near).tolist()]
        times += [Fraction(*self._tie_break(a)[1:]) for a in peers]
        return min([ONE, *(time for time in times if time > after)])


def _overlapping(events: list[Event]) -> Iterator[list[Event]]:
    """In groups, such that floats can order the groups but not the events within one."""
    group, end = list[Event](), -inf
    for event in events:
        if group and event[0] > end:
            yield group
            group = []
        group.append(event)
        end = max(end, event[1])
    yield group
