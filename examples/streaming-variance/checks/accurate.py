def check(candidate):
    got = candidate.variance(1e9 + i % 2 for i in range(1000))
    assert abs(got - 0.25) < 1e-5
