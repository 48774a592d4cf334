from array import array
from math import fsum

class RunningVariance:
    def __init__(self):
        self.data = array("d")

    def extend(self, readings):
        self.data.extend(readings)

    def variance(self):
        n = len(self.data)
        if n < 2:
            return 0.0
        m = fsum(self.data) / n
        return fsum((x - m) ** 2 for x in self.data) / n
