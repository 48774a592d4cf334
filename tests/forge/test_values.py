"""The text by which two values are compared."""

import re
from collections import OrderedDict, deque
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta, tzinfo
from functools import cached_property

import pytest

from forge.differences.inside.comparing import alike
from forge.differences.inside.values import shown


class Span:
    def __init__(self, years, **more):
        vars(self).update(years=years, **more)

    def __repr__(self):
        return f"Span(years={int(self.years)})"

    @cached_property
    def months(self):
        return self.years * 12


class Slotted:
    __slots__ = ("_cache", "unset", "years")

    def __init__(self, years):
        self.years = years

    def __repr__(self):
        return "Slotted()"


@dataclass
class Login:
    word: str = field(repr=False)
    name: str = ""


class Row(list):
    pass


@pytest.mark.parametrize(
    "make",
    [
        Span,
        Slotted,
        Login,
        lambda n: Span(1, parts=[Span(n)]),
        lambda n: deque([OrderedDict(a=Span(n))]),
        lambda n: re.compile("a" * 250 + str(n)),
        lambda n: re.match(".*", "a" * 250 + str(n)),
        lambda n: [1] if n == 1.5 else Row([1]),
    ],
)
def test_what_a_repr_hides_is_a_difference(make):
    assert shown(make(1.5)) == shown(make(1.5))
    assert not alike(shown(make(1.5)), shown(make(1.25)))


def test_caches_private_names_and_rounding_are_no_difference():
    used = Span(1, _new=2)
    assert used.months == 12
    assert shown(used) == shown(Span(1, _old=1)) == "Span(years=1)"
    assert alike(shown(Span(0.1 + 0.2)), shown(Span(0.3)))


def test_state_is_readable_and_reading_it_uses_nothing_up():
    assert shown(Span(1.5)) == "Span(years=1) with years=1.5"
    assert shown(timedelta(1)) == "datetime.timedelta(days=1)"
    span = Span(1, rest=iter([7]))
    span.me = span
    assert "me=..." in shown(span) and list(span.rest) == [7]


class Zone(tzinfo):
    def __init__(self, minutes):
        self._minutes = minutes

    def utcoffset(self, moment):
        return timedelta(minutes=self._minutes)

    def dst(self, moment):
        return None

    def __repr__(self):
        return "<Zone>"


@pytest.mark.parametrize("moment", [datetime(2020, 1, 1), time(12)])
def test_a_time_shows_the_offset_that_its_zone_hides(moment):
    east, west, again = (shown(moment.replace(tzinfo=Zone(n))) for n in (30, -30, 30))
    assert (east == again, east == west, west.endswith("UTC-0030")) == (True, False, True)
