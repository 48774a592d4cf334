import json


def check(candidate):
    rows = [{"id": i, "name": "Zoë", "tags": ["a", "b"]} for i in range(100)]
    text = candidate.dumps(rows)
    assert json.loads(text) == rows
    return len(text)
