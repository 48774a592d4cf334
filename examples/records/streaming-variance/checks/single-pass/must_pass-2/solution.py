import math
from itertools import islice

class RunningVariance:
    def __init__(self):
        self.n = 0
        self.mean = 0.0
        self.m2 = 0.0

    def variance(self):
        return self.m2 / self.n if self.n > 1 else 0.0

    def _merge(self, k, mean, m2):
        d = mean - self.mean
        n = self.n + k
        self.m2 += m2 + d * d * self.n * k / n
        self.mean += d * k / n
        self.n = n

    def extend(self, readings):
        it = iter(readings)
        while block := list(islice(it, 4096)):
            mean = math.fsum(block) / len(block)
            self._merge(len(block), mean, math.fsum((x - mean) ** 2 for x in block))
