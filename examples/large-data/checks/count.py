from pathlib import Path


def check(candidate):
    expected = int(Path("data/errors.txt").read_text())
    assert candidate.count_errors("data/events.log") == expected
