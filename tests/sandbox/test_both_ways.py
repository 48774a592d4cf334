"""A check gives the same result through the proxy as in one process, or the proxy owns up."""

import random

from sandbox import File, Script
from tests.sandbox.cells import job
from tests.sandbox.ordinary import in_one_process

CANDIDATE = """
    import collections, dataclasses, enum, functools, http, re, types, typing, urllib.parse
    class Tally(dict):
        def __missing__(self, key): return 0
    class Stack(list):
        def top(self): return self[-1]
    class Bag(set): pass
    class Recent(collections.OrderedDict): pass
    class Name(str):
        def shout(self): return self.upper()
    class Caseless(str):
        def __eq__(self, other): return self.lower() == str(other).lower()
        def __hash__(self): return hash(self.lower())
    class Count(int): pass
    class Metres(float): pass
    class Frozen(frozenset): pass
    class Point(typing.NamedTuple):
        x: int
        y: int = 2
        def shout(self): return self.x * 100
    class Colour(enum.Enum): RED, BLUE = 1, 2
    class Level(enum.IntEnum): LOW, HIGH = 1, 2
    class Word(enum.StrEnum): A, B = "a", "b"
    class Bits(enum.Flag): ONE, TWO = 1, 2
    class Mode(enum.IntFlag): READ, WRITE = 1, 2
    @dataclasses.dataclass
    class Row: x: object
    @dataclasses.dataclass(frozen=True, order=True, slots=True)
    class Key: x: int
    @functools.total_ordering
    class Version:
        def __init__(self, x): self.x = x
        def __eq__(self, other): return isinstance(other, Version) and self.x == other.x
        def __lt__(self, other):
            return self.x < other.x if isinstance(other, Version) else NotImplemented
        def __add__(self, more): return Version(self.x + more)
        def __bool__(self): return self.x > 0
        def __repr__(self): return f"v{self.x}"
    class Plain:
        def __repr__(self): return "plain"
    Chain, Space, Wrapped = collections.ChainMap, types.SimpleNamespace, collections.UserList
    match, split, OK = re.match, urllib.parse.urlparse, http.HTTPStatus.OK
    def same(x): return x
    def kind(x): return type(x).__name__
"""
_THEIRS = """
    c.Tally() c.Tally(a=1) c.Stack() c.Stack([1,2]) c.Bag([1]) c.Recent(a=1) c.Name('a') c.Name('')
    c.Caseless('A') c.Count(1) c.Metres(2.0) c.Frozen([1]) c.Point(1) c.Point(3,0) c.Colour.RED
    c.Colour(2) c.Level.LOW c.Level['HIGH'] c.Word.A c.Bits.ONE c.Bits(0) c.Mode(3) c.Row(1)
    c.Row([c.Key(1)]) c.Key(1) c.Key(2) c.Version(0) c.Version(1) c.Plain() c.Chain({'a':1})
    c.Space(x=1) c.Wrapped([1,2]) c.match('a','a') c.split('//a:1') c.OK
"""
_OURS = "None 0 1 2.0 200 'a' [] [1,2] (1,2) {1} {'a':1} {}"
THEIRS, OURS = _THEIRS.split(), _OURS.split()
OPERATORS = ("==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "|", "&", "in")
USES = """
    bool(X); len(X); list(X); dict(X); sorted(X); str(X); repr(X); f'{X:>9}'; int(X); -X; X[0];
    X['a']; X.x; X.name; X.value; X.shout(); X.top(); X.port; X._asdict(); X._replace(x=7);
    X in {X}; {X: 1}[X]; X is X; X == X; X != X; c.same(X); c.kind(X); type(X).__name__;
    isinstance(X, (dict, list, set)); isinstance(X, (int, str, tuple, float, frozenset));
    isinstance(X, abc.Mapping); isinstance(X, abc.Sequence); isinstance(X, abc.Hashable);
    isinstance(X, enum.Enum); isinstance(X, re.Match); isinstance(X, (c.Point, c.Name, c.Row));
    json.dumps(X); copy.copy(X); copy.deepcopy(X); dataclasses.is_dataclass(X);
    dataclasses.asdict(X); dataclasses.replace(X, x=7); [*X]; {**X}
""".replace("\n", "").split(";")
CHECK = b"""
import copy, dataclasses, enum, http, json, re, zlib
from collections import abc
def by_value(x):
    if isinstance(x, dict): return dict(x)
    return int(x) if isinstance(x, int) and type(x) is not bool else x
def check(c):
    for line in open("expressions").read().splitlines():
        try: said = repr(by_value(eval(line)))
        except Exception as error:
            said = "?" if "a limit of the proxy" in str(error) else f"raises {type(error)}"
        print("?" if said == "?" else format(zlib.crc32(said.encode()) % 2**12, "03x"), end=" ")
"""


def expressions(count):
    draw = random.Random(11)
    for _ in range(count):
        one = draw.choice(THEIRS)
        if draw.random() < 0.5:
            yield draw.choice(USES).strip().replace("X", f"({one})")
        else:
            pair = [one, draw.choice(draw.choice([THEIRS, OURS]))]
            draw.shuffle(pair)
            yield f" {draw.choice(OPERATORS)} ".join(pair)


def results(cells, lines, one_process):
    """A short digest for each, since a cell keeps only the end of what is printed."""
    test = Script(source=File.of(CHECK.decode()), files={"expressions": File.of("\n".join(lines))})
    one = job(CANDIDATE, None).model_copy(update={"test": test})
    return cells.passes(in_one_process(one) if one_process else one).output.split()


def test_an_expression_means_the_same_both_ways_or_is_refused(cells):
    lines = list(expressions(900))
    proxied, plain = (results(cells, lines, way) for way in (False, True))
    rows = list(zip(lines, proxied, plain, strict=True))
    assert [line for line, one, other in rows if one not in (other, "?")] == []
    assert proxied.count("?") < len(lines) / 10
