from itertools import islice
from math import fsum

class RunningVariance:
    def __init__(self):
        self.n = 0
        self.mean = 0.0
        self.m2 = 0.0
        self.shift = None

    def extend(self, readings):
        it = iter(readings)
        while True:
            block = list(islice(it, 4096))
            if not block:
                return
            if self.shift is None:
                self.shift = block[0]
            s = self.shift
            k = len(block)
            m = fsum(x - s for x in block) / k
            q = fsum((x - s - m) ** 2 for x in block)
            d = m - self.mean
            n = self.n + k
            self.m2 += q + d * d * self.n * k / n
            self.mean += d * k / n
            self.n = n

    def variance(self):
        return self.m2 / self.n if self.n > 1 else 0.0
