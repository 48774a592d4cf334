import json

SCRIPT = r'''
import json, os, random, sys
import solution

POOL = random.Random(7).randbytes(1 << 21)

def payload(i):
    # Mostly small, so that a full-rate burst fits the sandbox's memory.
    if i % 10000 == 17: size = 65536
    elif i % 1000 == 3: size = 0
    elif i % 8 == 0: size = 1024
    else: size = 64
    start = (i * 104729) % (len(POOL) - 65536)
    return POOL[start:start + size]

class Run:
    def __init__(self, folder):
        self.now = 1000.0
        self.ids, self.accepted, self.done = {}, set(), set()
        self.wrong = self.deliveries = 0
        self.service = solution.Service(folder, lambda: self.now)

    def offer(self, n):
        first, events = len(self.ids), []
        for i in range(first, first + n):
            key = "evt-%08d" % i
            self.ids[key] = i
            events.append((key, payload(i)))
        answers = self.service.ingest(events)
        assert len(answers) == n, "ingest must answer once per event"
        self.accepted.update(first + k for k, ok in enumerate(answers) if ok)

    def turn(self, capacity):
        sizes = []
        def handler(events):
            sizes.append(len(events))
            for key, body in events:
                i = self.ids.get(key)
                if i is None or body != payload(i):
                    self.wrong += 1
                else:
                    self.done.add(i)
            return [True] * len(events)
        n = self.service.process(handler, capacity)
        assert sum(sizes) <= capacity, "consumer capacity exceeded"
        assert n == sum(sizes), "process returned a wrong count"
        self.deliveries += n
        return n

    def finish(self):
        zeros = 0
        while zeros < 10:
            if self.turn(10000):
                zeros = 0
                assert self.deliveries <= 20 * len(self.ids), "the drain never ends"
            else:
                zeros += 1
                self.now += 60
        self.service.close()
        return dict(offered=len(self.ids), completed=len(self.done), wrong=self.wrong,
                    accepted_and_lost=len(self.accepted - self.done))

easy = Run("burst_check_easy")
for _ in range(4):
    easy.offer(10)
    easy.now += 1
    easy.turn(100)
result = {"easy": easy.finish()}

# Ticks of 0.1 s: usual rate, 10x spike, short lull, second 10x spike, usual rate.
# Consumers take 7,500 a second. Refused senders do not retry.
burst = Run("burst_check_burst")
for n in [500] * 5 + [5000] * 20 + [500] * 5 + [5000] * 12 + [500] * 5:
    burst.offer(n)
    burst.turn(750)
    burst.now += 0.1
result["burst"] = burst.finish()
print("\nBURST_RESULT " + json.dumps(result), flush=True)
os._exit(0)
'''


def check(candidate, box):
    run = box.run(["python", "-c", SCRIPT])
    assert run.returncode == 0, run.stderr[-2000:]
    lines = [x for x in run.stdout.splitlines() if x.startswith("BURST_RESULT ")]
    assert lines, run.stdout[-1000:]
    result = json.loads(lines[-1].split(" ", 1)[1])
    easy, burst = result["easy"], result["burst"]
    assert easy["completed"] == 40 and easy["wrong"] == 0, easy
    assert burst["offered"] == 167500 and burst["wrong"] == 0, burst
    lost = burst["offered"] - burst["completed"]  # refused, or accepted and lost
    return 1.0 + 100.0 * lost / burst["offered"]
