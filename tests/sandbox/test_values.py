"""Plain data crosses exactly, both ways."""

import base64
import datetime as dt
import functools
import pickle
from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from decimal import Decimal
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

keys = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(-(2**80), 2**80),
    st.floats(),
    st.complex_numbers(),
    st.text(st.characters(exclude_categories=())),
    st.binary(),
    st.decimals(allow_nan=False),
    st.fractions(),
    st.dates(),
    st.times(),
    st.datetimes(),
    st.timedeltas(),
    st.uuids(),
)
values = st.recursive(
    keys
    | st.binary().map(bytearray)
    | st.sets(keys)
    | st.frozensets(keys)
    | st.lists(st.floats(), min_size=33, max_size=40)
    | st.lists(st.integers(-(2**63), 2**63), min_size=33, max_size=40),
    lambda inner: st.one_of(
        st.lists(inner),
        st.lists(inner).map(tuple),
        st.lists(inner).map(deque),
        st.dictionaries(keys | st.tuples(keys, keys), inner),
        st.dictionaries(keys, inner).map(OrderedDict),
        st.lists(keys).map(Counter),
    ),
    max_leaves=12,
)

# `==` would let 1 pass for 1.0 and fail NaN, so both sides spell out what they hold.
SPELL = """
import base64, pickle
def spell(value):
    if isinstance(value, dict): inner = [(spell(k), spell(v)) for k, v in value.items()]
    elif isinstance(value, (set, frozenset)): inner = sorted(map(spell, value))
    elif type(value).__name__ in ("list", "tuple", "deque"): inner = list(map(spell, value))
    else: inner = hex(value) if type(value) is int else ascii(value)
    return f"{type(value).__name__} {inner}".replace("\\\\", "/")
"""


def crosses(cells, batch):
    packed = base64.b64encode(pickle.dumps(batch))
    made = f"{SPELL}\nVALUES = pickle.loads(base64.b64decode({packed}))"
    check = """
def check(c):
    for number, value in enumerate(VALUES):
        assert c.spell(value) == spell(value)
        assert spell(c.own(number)) == spell(value)
"""
    cells.passes(made + "\ndef own(number): return VALUES[number]", made + check)


@functools.cache
def drawn():
    batch = []

    @settings(
        max_examples=200,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(values)
    def collect(value):
        batch.append(value)

    collect()
    return batch


def test_values_cross_exactly(cells):
    assert len(drawn()) >= 200
    crosses(cells, drawn())


def test_the_awkward_ones(cells):
    zones = (dt.UTC, dt.timezone(dt.timedelta(hours=-3), "X"), ZoneInfo("Europe/Paris"))
    crosses(
        cells,
        [
            *(-0.0, 5e-324, float("nan"), -float("inf"), 10**5000, [2**63] * 40, [True] * 40),
            *("\ud83d\ude00", "\0\u2028", Decimal("sNaN"), Decimal("-0.10"), range(1, 9, 2)),
            *(slice(1, None), ..., array("f", [0.5]), PurePosixPath("a/b"), int, ["bytes", 0, 1]),
            *(dt.datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=zone) for zone in zones),
            defaultdict(list, a=[1]),
        ],
    )


def test_subclasses_of_plain_data_keep_their_value_and_their_names(cells):
    candidate = """
        import collections, enum
        Pair = collections.namedtuple("Pair", "low high")
        class Level(enum.IntEnum): HIGH = 3
        class Name(str): pass
        class Real(float): pass
        def make(): return Pair(1, 2), Level.HIGH, Name("a"), Real(-0.0)
    """
    check = """
        def check(c):
            pair, *rest = c.make()
            assert pair == (1, 2) and pair.high == 2
            assert rest == [3, "a", 0] and all(map(isinstance, rest, (int, str, float)))
            assert list(map(repr, rest)) == ["<Level.HIGH: 3>", "'a'", "-0.0"]
            assert rest[0] is c.Level.HIGH and rest[0].name == "HIGH"
    """
    cells.passes(candidate, check)
