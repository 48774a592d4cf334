import json


def check(candidate):
    for value in ["Zoë 🎉", 'a "quoted"\nline', 0.1 + 0.2, 2**53 + 1, {"a": [None, True, {}]}]:
        assert json.loads(candidate.dumps(value)) == value
