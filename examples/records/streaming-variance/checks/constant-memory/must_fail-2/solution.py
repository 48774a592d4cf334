class RunningVariance:
    def __init__(self):
        self.n = 0
        self.mean = 0.0
        self.m2 = 0.0

    def extend(self, readings):
        for x in list(readings):
            self.n += 1
            d = x - self.mean
            self.mean += d / self.n
            self.m2 += d * (x - self.mean)

    def variance(self):
        if self.n < 2:
            return 0.0
        return self.m2 / self.n
