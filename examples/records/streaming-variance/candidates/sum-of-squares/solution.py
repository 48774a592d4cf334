from typing import Iterable


class RunningVariance:
    def __init__(self) -> None:
        self.count = 0.0
        self.total = 0.0
        self.total_sq = 0.0

    def extend(self, readings: Iterable[float]) -> None:
        for x in readings:
            self.count += 1.0
            self.total += x
            self.total_sq += x * x

    def variance(self) -> float:
        if self.count < 2:
            return 0.0
        mean = self.total / self.count
        return self.total_sq / self.count - mean * mean
