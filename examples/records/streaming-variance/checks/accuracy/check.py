import random
from fractions import Fraction

BASE = 1e9
SCALE = 2 ** 23  # every float in [2**29, 2**30) is a multiple of 2**-23
TOL = 5e-4       # the most lenient reading of four significant figures


def exact(xs):
    ks = [int(x * SCALE) for x in xs]
    n = len(ks)
    s = sum(ks)
    q = sum(k * k for k in ks)
    return float(Fraction(n * q - s * s, (n * SCALE) ** 2))


def verify(candidate, name, xs, chunk=None):
    want = exact(xs)
    rv = candidate.RunningVariance()
    chunk = chunk or len(xs)
    for i in range(0, len(xs), chunk):
        rv.extend(xs[i:i + chunk])
    got = rv.variance()
    assert abs(got - want) <= TOL * want, (name, got, want)


def check(candidate):
    rng = random.Random(20240611)
    verify(candidate, "two readings", [BASE, BASE + 1.0])
    verify(candidate, "three readings", [BASE + 1.0, BASE + 2.0, BASE + 3.0])
    verify(candidate, "one at a time",
           [BASE + rng.gauss(0, 1) for _ in range(100)], 1)
    verify(candidate, "gaussian noise",
           [BASE + 12345.678 + rng.gauss(0, 1) for _ in range(20000)])
    verify(candidate, "two levels",
           [BASE - 0.3 + (i % 2) for i in range(5001)], 333)
    verify(candidate, "level change with noise",
           [BASE + (i >= 12000) + rng.uniform(-0.5, 0.5) for i in range(20000)],
           3001)
    # A running mean held near 1e9 moves in steps of 1.2e-7. Over hundreds of
    # millions of readings its updates round away and it stops following the
    # sensor. A slow drift of 1 exposes that rounding in a short stream.
    n = 250000
    verify(candidate, "slow drift", [BASE + i / n for i in range(n)], 50000)
