def check(candidate):
    got = candidate.variance(float(i % 2) for i in range(200_000))
    assert abs(got - 0.25) < 1e-9
