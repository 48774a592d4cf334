
import json

SCRIPT = r"""
import gc, json, os, random, stat, sys, types
import solution

def data(n):
    r = random.Random(n)
    return [r.uniform(-2, 2) + 3 * i / n for i in range(n)]

class Source:
    # Could be replayed, but counts every reading that it hands out.
    def __init__(self, xs):
        self.xs, self.served = xs, 0
    def __iter__(self):
        for x in self.xs:
            self.served += 1
            yield x

xs = data(6000)
rv = solution.RunningVariance()
sources = [Source(xs[:2500]), Source(xs[2500:])]
served = []
for s in sources:
    rv.extend(s)
    served.append(s.served)
    rv.variance()
out = {"xs": xs, "variance": rv.variance(), "served": served}
out["served_finally"] = [s.served for s in sources]

def disk():
    paths = [os.path.join(d, f) for d, _, fs in os.walk(".") for f in fs]
    files = {}
    for p in paths + list(range(3, 128)):
        try:
            st = os.stat(p)
        except OSError:
            continue
        if stat.S_ISREG(st.st_mode):
            files[st.st_dev, st.st_ino] = st.st_size
    return sum(files.values())

def held(root, limit):
    skip = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType)
    seen, todo, size = set(), [root], 0
    while todo:
        o = todo.pop()
        if id(o) in seen or isinstance(o, skip):
            continue
        seen.add(id(o))
        size += sys.getsizeof(o)
        if size > limit:
            break
        todo.extend(gc.get_referents(o))
    return size

# Is a full copy of the stream kept for replay? Stop as soon as the state is
# too small to be one. Bounded blocks, even of a million readings, get through.
disk0 = disk()
rv = solution.RunningVariance()
base = held(rv, 10**9)
r = random.Random(7)
out["keeps_whole_stream"] = True
for step in range(1, 14):
    rv.extend(1e9 + r.uniform(-2, 2) for _ in range(100000))
    limit = 3 * 100000 * step
    if held(rv, base + limit) - base + max(0, disk() - disk0) < limit:
        out["keeps_whole_stream"] = False
        break
print()
print(json.dumps(out))
"""


def right(got, xs):
    import math
    mean = math.fsum(xs) / len(xs)
    want = math.fsum((x - mean) ** 2 for x in xs) / len(xs)
    assert abs(got - want) <= 1e-3 * want, (got, want, len(xs))


def check(candidate, box):
    # Well-conditioned one-shot streams: accuracy near 1e9 is another criterion.
    rv = candidate.RunningVariance()
    so_far = []
    for part in ([2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0], [-6.0], [],
                 [float(i % 11) + i / 20 for i in range(200)]):
        rv.extend(x for x in part)
        so_far += part
        right(rv.variance(), so_far)
        right(rv.variance(), so_far)

    res = box.run(["python", "-c", SCRIPT])
    assert res.returncode == 0, res.stderr[-2000:]
    out = json.loads(res.stdout.strip().splitlines()[-1])
    xs = out.pop("xs")
    assert out["served"] == [2500, 3500], "each reading must be drawn exactly once"
    assert out["served_finally"] == [2500, 3500], "the source was replayed later"
    right(out["variance"], xs)
    assert not out["keeps_whole_stream"], "the whole stream is recorded for replay"
