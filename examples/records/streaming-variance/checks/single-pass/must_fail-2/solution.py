import math
from array import array

class RunningVariance:
    def __init__(self):
        self.xs = array("d")

    def extend(self, readings):
        self.xs.extend(readings)

    def variance(self):
        n = len(self.xs)
        if n < 2:
            return 0.0
        mean = math.fsum(self.xs) / n
        return math.fsum((x - mean) ** 2 for x in self.xs) / n
