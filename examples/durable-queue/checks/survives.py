def check(candidate, box):
    jobs = [f"job {number}" for number in range(50)]
    for job in jobs:
        candidate.put(job)
    box.crash()
    assert candidate.pending() == jobs
