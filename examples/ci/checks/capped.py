def check(candidate):
    delays = [candidate.delay(attempt) for attempt in range(100)]
    assert delays == sorted(delays)
    assert delays[0] >= 0.1
    assert delays[-1] <= 60
