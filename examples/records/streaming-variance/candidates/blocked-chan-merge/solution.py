from itertools import islice
from math import dist, fsum

_BLOCK = 1024
_SPLIT = 2.0**27 + 1.0


class RunningVariance:
    __slots__ = ("_n", "_origin", "_mean", "_m2")

    def __init__(self) -> None:
        self._n = 0
        self._origin = 0.0  # first reading
        self._mean = 0.0  # relative to the origin
        self._m2 = 0.0  # sum of squared deviations from the mean

    def extend(self, readings) -> None:
        it = iter(readings)
        while block := tuple(islice(it, _BLOCK)):
            k = len(block)
            pivot = block[0]
            n = self._n
            if not n:
                self._origin = pivot
            delta = (pivot - self._origin) - self._mean
            m2 = 0.0
            if k > 1:
                # Split the pivot so that both products with k are exact.
                t = pivot * _SPLIT
                high = t - (t - pivot)
                total = fsum(block + (-k * high, -k * (pivot - high)))
                norm = dist(block, (pivot,) * k)
                offset = total / k
                m2 = max(0.0, norm * norm - total * offset)
                delta += offset
            # Chan's merge of the block into the running state.
            self._n = n + k
            step = delta * k / (n + k)
            self._mean += step
            self._m2 += m2 + delta * step * n
            if k < _BLOCK:
                break

    def variance(self) -> float:
        return self._m2 / self._n if self._n > 1 else 0.0
