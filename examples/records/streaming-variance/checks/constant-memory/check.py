import json

SCRIPT = r"""
import gc, json, random, sys, tracemalloc
sys.path.insert(0, ".")
import solution

mode = sys.argv[1]
rnd = random.Random(7).random
seen = [0]
def stream(n):
    for _ in range(n):
        yield 1e9 + 3.0 * rnd()
    seen[0] += n

# Larger stages run only while memory is still rising, so a fixed-size
# buffer has room to fill up and level off.
stages = [4000, 32000, 210000, 530000] if mode == "bulk" else [2000, 10000, 140000, 300000]
peaks, flat, fed = [], False, 0
gc.collect()
tracemalloc.start()
rv = solution.RunningVariance()
for n in stages:
    if mode == "bulk":
        rv.extend(stream(n))
        fed += n
    else:
        for x in stream(n - fed):
            rv.extend([x])
        fed = n
    rv.variance()
    peaks.append(tracemalloc.get_traced_memory()[1])
    if len(peaks) > 1 and peaks[-1] <= peaks[-2] * 1.15 + 16384:
        flat = True
        break
tracemalloc.stop()
print()
print(json.dumps({"flat": flat, "peaks": peaks, "fed": fed, "seen": seen[0]}))
"""


def check(candidate, box):
    rv = candidate.RunningVariance()
    assert rv.variance() == 0.0
    rv.extend([2.0, 4.0, 4.0, 4.0])
    v = rv.variance()
    assert abs(v - 0.75) < 1e-3, v
    rv.extend(iter([5.0, 5.0, 7.0]))
    rv.extend([9.0])
    v = rv.variance()
    assert abs(v - 4.0) < 4e-3, v

    for mode in ("bulk", "single"):
        r = box.run(["python", "-c", SCRIPT, mode])
        assert r.returncode == 0, (mode, r.stderr[-2000:])
        out = json.loads(r.stdout.strip().splitlines()[-1])
        assert out["seen"] == out["fed"], ("stream not consumed", mode, out)
        assert out["flat"], ("peak memory keeps growing with the readings", mode, out)
