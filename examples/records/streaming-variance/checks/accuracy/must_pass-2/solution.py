class RunningVariance:
    def __init__(self):
        self.n = self.s = self.q = 0
        self.den = 1

    def extend(self, readings):
        for x in readings:
            a, b = x.as_integer_ratio()
            if b > self.den:
                f = b // self.den
                self.s *= f
                self.q *= f * f
                self.den = b
            a *= self.den // b
            self.n += 1
            self.s += a
            self.q += a * a

    def variance(self):
        if self.n < 2:
            return 0.0
        return (self.n * self.q - self.s ** 2) / (self.n * self.den) ** 2
