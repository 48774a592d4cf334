import json

DRIVER = r'''
import json, os, random
import solution
rng = random.Random(7)
pool = rng.randbytes(1 << 20)
now = [1000.0]
svc = solution.Service("sustained_data", lambda: now[0])
offered, accepted, done = {}, set(), set()
bad, got, calls = [], [0], [0]

def note(message):
    if len(bad) < 5:
        bad.append(message)

def handler(events):
    calls[0] += 1
    got[0] += len(events)
    for eid, payload in events:
        span = offered.get(eid)
        if span is None or payload != pool[span[0]:span[1]]:
            note("unknown or altered event")
        else:
            done.add(eid)
    return [True] * len(events)

def turn(capacity):
    # Poll repeatedly, so that a small receive batch is no handicap.
    total = 0
    while total < capacity:
        got[0] = calls[0] = 0
        n = svc.process(handler, capacity - total)
        if n != got[0] or got[0] > capacity - total or calls[0] > 1:
            note("process broke its count or capacity contract")
        if not got[0]:
            break
        total += got[0]
    return total

backlog, progress = [], []
for tick in range(60):  # 12 s at 5,000/s; consumers can take 10,000/s
    batch = []
    for _ in range(1000):
        eid = "evt-%024x" % rng.getrandbits(96)
        a = rng.randrange(len(pool) - 2048)
        b = a + rng.randint(512, 1536)
        offered[eid] = (a, b)
        batch.append((eid, pool[a:b]))
    answers = svc.ingest(list(batch))
    if len(answers) != len(batch):
        note("ingest must answer once per event")
    accepted.update(e[0] for e, ok in zip(batch, answers) if ok)
    now[0] = 1000.0 + (tick + 1) / 5
    turn(2000)
    backlog.append(len(accepted - done))
    progress.append(len(done))
for tick in range(60, 1860):  # leave room for a fixed buffering delay
    if accepted <= done:
        break
    now[0] = 1000.0 + (tick + 1) / 5
    turn(2000)
    progress.append(len(done))
zeros = 0
for _ in range(500):
    if zeros == 10 or accepted <= done:
        break
    if turn(10000):
        zeros = 0
    else:
        zeros += 1
        now[0] += 60
svc.close()
print("\nRESULT " + json.dumps(dict(bad=bad, accepted=len(accepted),
      completed=len(accepted & done), backlog=backlog, progress=progress)), flush=True)
os._exit(0)
'''


def check(candidate, box):
    run = box.run(["python", "-c", DRIVER])
    assert run.returncode == 0, run.stderr[-2000:]
    lines = [x for x in run.stdout.splitlines() if x.startswith("RESULT ")]
    assert lines, "the workload did not finish"
    r = json.loads(lines[-1][7:])
    assert not r["bad"], r["bad"]
    accepted, completed = r["accepted"], r["completed"]
    assert accepted >= 57000, "refuses over 5% of the ordinary load"
    assert completed >= 0.99 * accepted, "accepted events do not reach consumers"

    # Backlog growth in events/s, from seconds 3-6 to seconds 9-12.
    b = r["backlog"]
    growth = (sum(b[45:60]) - sum(b[15:30])) / 15 / 6
    if growth <= 250:
        return
    # A fixed delay or periodic flush can look like growth in a short run.
    # It is bounded if delivery keeps pace once it has begun.
    p = r["progress"]
    first = next((i for i, n in enumerate(p) if n > 0), None)
    last = next((i for i, n in enumerate(p) if n >= 0.8 * accepted), None)
    assert first is not None and last is not None, ("backlog grows", growth)
    rate = p[last] / ((last - first + 1) / 5)
    assert rate >= 4500, ("backlog grows and delivery cannot keep pace", growth, rate)
