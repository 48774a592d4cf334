from fractions import Fraction


class RunningVariance:
    def __init__(self):
        self.n = 0
        self.s = Fraction(0)
        self.q = Fraction(0)

    def extend(self, readings):
        for x in readings:
            f = Fraction(x, 1)
            self.n += 1
            self.s += f
            self.q += f * f

    def variance(self):
        if self.n < 2:
            return 0.0
        return float(self.q / self.n - (self.s / self.n) ** 2)
