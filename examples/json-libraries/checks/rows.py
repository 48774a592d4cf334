import json


def check(candidate, box):
    rows = [{"id": i, "name": f"user {i}", "score": i / 7} for i in range(20_000)]
    candidate.dumps(rows[:10])
    with box.timed():
        text = candidate.dumps(rows)
    assert json.loads(text) == rows
