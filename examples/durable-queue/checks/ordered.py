def check(candidate):
    for job in ["b", "a", "b"]:
        candidate.put(job)
    assert candidate.pending() == ["b", "a", "b"]
