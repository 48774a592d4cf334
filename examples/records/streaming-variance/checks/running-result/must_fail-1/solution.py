class RunningVariance:
    def __init__(self):
        self.n = 0
        self.mean = 0.0
        self.m2 = 0.0
        self.buf = []

    def extend(self, readings):
        for x in readings:
            self.buf.append(x)
            if len(self.buf) == 256:
                for y in self.buf:
                    self.n += 1
                    d = y - self.mean
                    self.mean += d / self.n
                    self.m2 += d * (y - self.mean)
                self.buf = []

    def variance(self):
        return self.m2 / self.n if self.n > 1 else 0.0
