class RunningVariance:
    def __init__(self):
        self.n = 0
        self.shift = None
        self.mean = 0.0
        self.m2 = 0.0

    def extend(self, readings):
        for x in readings:
            if self.shift is None:
                self.shift = x
            y = x - self.shift
            self.n += 1
            d = y - self.mean
            self.mean += d / self.n
            self.m2 += d * (y - self.mean)

    def variance(self):
        if self.n < 2:
            return 0.0
        return self.m2 / self.n
