class RunningVariance:
    def __init__(self):
        self.n = 0
        self.origin = None
        self.mean = 0.0
        self.m2 = 0.0

    def extend(self, readings):
        for i in range(len(readings)):
            x = readings[i]
            if self.origin is None:
                self.origin = x
            y = x - self.origin
            self.n += 1
            d = y - self.mean
            self.mean += d / self.n
            self.m2 += d * (y - self.mean)

    def variance(self):
        if self.n < 2:
            return 0.0
        return self.m2 / self.n
