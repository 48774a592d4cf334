def check(candidate):
    assert candidate.variance([1.0, 3.0]) == 1.0
    got = candidate.variance([1e9 + 0.1] * 1000)
    assert 0 <= got < 1e-6
