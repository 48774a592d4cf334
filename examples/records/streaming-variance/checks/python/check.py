import math
import random
import statistics


def read(stream):
    value = stream.variance()
    assert type(value) is float, value
    assert math.isfinite(value), value
    return value


def check(candidate):
    rng = random.Random(7)
    small = [2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0]
    fractional = [rng.uniform(-1.5, 2.5) for _ in range(300)]

    # Easy, well-conditioned floats, in each form the interface allows.
    for data in (small, fractional):
        expected = statistics.pvariance(data)
        for form in ("list", "iterator", "generator", "singly"):
            stream = candidate.RunningVariance()
            if form == "list":
                stream.extend(list(data))
            elif form == "iterator":
                stream.extend(iter(data))
            elif form == "generator":
                stream.extend(x for x in data)
            else:
                stream.extend([])
                for x in data:
                    stream.extend([x])
            got = read(stream)
            assert math.isclose(got, expected, rel_tol=1e-3), (form, got, expected)

    # Sensor-like floats must run. Accuracy and sign here are other criteria.
    stream = candidate.RunningVariance()
    stream.extend(1e9 + rng.uniform(-1.0, 1.0) for _ in range(2000))
    read(stream)
