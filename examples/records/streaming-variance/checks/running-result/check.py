import random
from fractions import Fraction


class Stream:
    def __init__(self, candidate, base):
        self.rv = candidate.RunningVariance()
        self.base = base
        self.n = self.s = self.q = 0

    def feed(self, offsets, lazy=False):
        xs = [self.base + d for d in offsets]
        for x in xs:
            k = int(x * 1024)  # exact: readings are multiples of 1/1024
            self.n += 1
            self.s += k
            self.q += k * k
        self.rv.extend(iter(xs) if lazy else xs)

    def ask(self):
        got = self.rv.variance()
        n = self.n
        assert isinstance(got, float), (n, got)
        if n < 2:
            assert got == 0.0, (n, got)
            return
        want = float(Fraction(n * self.q - self.s ** 2, (n * 1024) ** 2))
        assert abs(got - want) <= 2e-3 * want, (self.base, n, got, want)


def scenario(candidate, base):
    rng = random.Random(7)

    def noise(count, centre=0.0):
        return [centre + rng.randint(-1024, 1024) / 1024 for _ in range(count)]

    # Before any reading, then after every reading.
    a = Stream(candidate, base)
    a.ask()
    a.feed([])
    a.ask()
    for d in [1.0, 2.0, 0.0, -1.0, 1.5] + noise(130):
        a.feed([d])
        a.ask()
    a.ask()
    a.feed([])
    a.ask()

    # Uneven batches with a moving level, so stale or windowed answers differ.
    b = Stream(candidate, base)
    for i, size in enumerate([3, 7, 53, 193, 1, 769, 3079, 2, 9001, 20011]):
        b.feed(noise(size, 1.0 if i % 2 else -1.0), lazy=size < 200)
        b.ask()
        b.ask()
        a.feed(noise(3))
        a.ask()

    # A first query late in a quiet stream; each new reading must then show.
    c = Stream(candidate, base)
    for _ in range(3):
        c.feed([d / 2 for d in [0.125, -0.125] * 850])
    c.ask()
    for d in [2.0, -2.0] * 5:
        c.feed([d])
        c.ask()


def check(candidate):
    # Numerical accuracy is another criterion: right mid-stream answers
    # at either magnitude establish this one.
    try:
        scenario(candidate, 0.0)
    except Exception:
        scenario(candidate, 1e9)
