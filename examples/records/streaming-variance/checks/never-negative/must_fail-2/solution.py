class RunningVariance:
    def __init__(self):
        self.n = 0
        self.m = self.q = 0.0

    def extend(self, readings):
        for x in readings:
            self.n += 1
            self.m += (x - self.m) / self.n
            self.q += (x * x - self.q) / self.n

    def variance(self):
        if self.n < 2:
            return 0.0
        return self.q - self.m * self.m
