class RunningVariance:
    def __init__(self) -> None:
        self._n = 0
        self._origin = 0.0
        self._total = 0.0
        self._squares = 0.0

    def extend(self, readings) -> None:
        n, origin = self._n, self._origin
        total, squares = self._total, self._squares
        try:
            for x in readings:
                if not n:
                    origin = x
                d = x - origin
                total += d
                squares += d * d
                n += 1
        finally:
            self._n, self._origin = n, origin
            self._total, self._squares = total, squares

    def variance(self) -> float:
        if self._n < 2:
            return 0.0
        mean = self._total / self._n
        return max(0.0, self._squares / self._n - mean * mean)
