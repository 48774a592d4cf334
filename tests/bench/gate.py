"""The time and memory of one ruling, on large scorecards of each kind, under each policy.

python -m tests.bench.gate [SIZE ...]
"""

import random
import resource
import sys
import time

from gate import Scorecard, judge


def executed(score):
    return {"status": "EXECUTED", "score": score}


def measured(rng, least=0.05):
    score = rng.uniform(least, 0.95)
    return executed(score) | {"low": score * rng.uniform(0.97, 1), "high": score * 1.03}


def mixed(rng, row, column, size):
    if rng.random() < 0.02:
        return {"status": "ERROR"}
    return KINDS[("measured", "pass/fail", "estimated")[column % 3]](rng, row, column, size)


KINDS = {
    "pass/fail": lambda rng, *_: executed(rng.randint(0, 1)),
    "estimated": lambda rng, *_: {"status": "ESTIMATED", "score": rng.random()},
    "measured": lambda rng, *_: measured(rng),
    "mixed": mixed,
    "measured, in clear order": lambda rng, row, _, size: measured(rng, 0.05 + 0.9 * row / size),
    "all equal": lambda *_: executed(1),
    "equal totals": lambda _, row, column, size: executed(int((row + column) % size < size / 2)),
    "measured, in ten groups of equals": lambda _, row, column, size: measured(
        random.Random(row % 10 * size + column)
    ),
}


def card(kind, size, **gate):
    rng = random.Random(0)
    criteria = [
        {
            "id": f"c{n}",
            "weight": 1 if "equal" in kind else rng.randint(1, 5),
            "measure": "time" if "measured" in kind or (kind == "mixed" and not n % 3) else None,
        }
        for n in range(size)
    ]
    rows = [
        {"id": f"a{a}", "scores": {f"c{n}": KINDS[kind](rng, a, n, size) for n in range(size)}}
        for a in range(size)
    ]
    return Scorecard.model_validate({"criteria": criteria, "candidates": rows, "gate": gate})


if __name__ == "__main__":
    gates = [{}, {"weight_slack": 3}, {"eps": 0}, {"policy": "classic"}]
    for size in map(int, sys.argv[1:] or (60, 200)):
        print(f"{size} by {size}, CPU seconds: strict, with a slack of 3, with eps 0; classic")
        for kind in KINDS:
            times = []
            for gate in gates:
                scorecard, started = card(kind, size, **gate), time.process_time()
                judge(scorecard)
                times.append(time.process_time() - started)
            print(f"  {kind:36}", *(f"{seconds:6.2f}" for seconds in times), flush=True)
        print(f"  peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB")
