"""The digests of a benchmark's calls."""

import subprocess
import sys

from forge.profiling.results import results_criterion

BENCH = """\
import m
class Counted(list):
    reads = 0
    def __iter__(self):
        Counted.reads += 1
        return super().__iter__()
large = Counted(range(100_000))
for n in range(1000):
    m.item(large, n)
open("reads", "w").write(str(Counted.reads))
"""


def test_a_large_argument_is_not_read_on_every_call_and_late_results_still_count(tmp_path):
    check = results_criterion("r", "python bench.py", {"bench.py": BENCH}).check
    printed = []
    for body in ("xs[n]", "xs[n] + 0", "xs[n] + (n == 999)"):
        (tmp_path / "m.py").write_text(f"def item(xs, n):\n    return {body}\n")
        command = [sys.executable, "-B", "-c", check.observing.inputs[0]]
        printed.append(subprocess.check_output(command, cwd=tmp_path))
    assert printed[0] == printed[1] != printed[2]
    assert int((tmp_path / "reads").read_text()) < 5
