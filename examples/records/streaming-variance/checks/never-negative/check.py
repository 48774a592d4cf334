import math
import random
from statistics import pvariance


def read(rv, label, n):
    v = rv.variance()
    assert isinstance(v, float), (label, n, v)
    assert v >= 0.0, (label, n, v)  # also rejects nan
    return v


def check(candidate):
    # Sanity only: one easy input, at either scale, must come out right.
    # Accuracy near 1e9 belongs to another criterion.
    results = []
    for base in (0.0, 1e9):
        xs = [base + x for x in (2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0)]
        rv = candidate.RunningVariance()
        rv.extend(xs)
        results.append((read(rv, "easy", len(xs)), pvariance(xs)))
    assert any(abs(v - want) <= 1e-3 * want for v, want in results), results

    rng = random.Random(8128)
    streams = []
    for i in range(4):
        streams.append(("gauss", [rng.gauss(1e9, 1.0) for _ in range(60)]))
        streams.append(("uniform", [1e9 + rng.random() for _ in range(60)]))
    streams.append(("alternating", [1e9 + i % 2 for i in range(60)]))
    # Quiet openings: the true variance is zero or tiny, so rounding sets the sign.
    for c in (1e9, 1e9 + 0.1, 1e9 - 0.3, 1e9 + 0.7):
        tail = [c + rng.uniform(-1, 1) for _ in range(10)]
        streams.append(("flat start", [c] * 40 + tail))
        up = math.nextafter(c, math.inf)
        streams.append(("ulp start", [rng.choice((c, up)) for _ in range(30)] + tail))

    for label, xs in streams:
        rv = candidate.RunningVariance()
        read(rv, label, 0)
        for n, x in enumerate(xs, 1):
            rv.extend([x])
            read(rv, label, n)
        rv = candidate.RunningVariance()
        rv.extend([])
        read(rv, label, 0)
        for i in range(0, len(xs), 10):
            rv.extend(xs[i:i + 10])
            read(rv, label + " in batches", i + 10)

    # A longer stream, read on both sides of likely block boundaries.
    rv = candidate.RunningVariance()
    n = 0
    stops = {2 ** k + d for k in range(2, 17) for d in (-1, 0, 1)}
    for stop in sorted(stops | set(range(5000, 100001, 5000))):
        rv.extend([rng.gauss(1e9, 1.0) for _ in range(stop - n)])
        n = stop
        read(rv, "long", n)
