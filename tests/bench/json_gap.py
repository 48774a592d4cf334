"""Whether the gap between JSON libraries in one process shows through the sandbox.

python -m tests.bench.json_gap [docker|local]    (with orjson and msgspec installed)
"""

import runpy
import sys
import tempfile
import timeit
from functools import partial

import tournament
from tests.tournament.decisions import EXAMPLES

if __name__ == "__main__":
    example = EXAMPLES / "json-libraries"
    with tempfile.TemporaryDirectory() as out:
        verdict = tournament.decide(example, out=out, sandbox=(*sys.argv, "docker")[1])
    rows = [{"id": i, "name": f"user {i}", "score": i / 7} for i in range(20_000)]
    direct = {}
    for name in verdict.measures["fast"]:
        dumps = runpy.run_path(example / "candidates" / f"with_{name}.py")["dumps"]
        direct[name] = sorted(timeit.repeat(partial(dumps, rows), number=1, repeat=13))[3]
    boxed = {name: reading.value for name, reading in verdict.measures["fast"].items()}
    for where, times in (("one process", direct), ("sandbox", boxed)):
        gaps = (f"{n} {t * 1000:.2f} ms ({times['json'] / t:.1f}x)" for n, t in times.items())
        print(f"{where}: {', '.join(gaps)}")
