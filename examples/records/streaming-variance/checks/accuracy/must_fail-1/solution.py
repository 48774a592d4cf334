class RunningVariance:
    def __init__(self):
        self.n = 0
        self.s = self.q = 0.0

    def extend(self, readings):
        for x in readings:
            self.n += 1
            self.s += x
            self.q += x * x

    def variance(self):
        if self.n < 2:
            return 0.0
        return max(0.0, self.q / self.n - (self.s / self.n) ** 2)
