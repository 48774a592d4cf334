from itertools import islice
from math import fsum, hypot

_BLOCK = 1024
_SCALE = 1074  # Every finite float is a multiple of 2**-1074.


def _fixed(x):
    """Return x * 2**_SCALE as an integer."""
    numerator, denominator = x.as_integer_ratio()
    return numerator << (_SCALE + 1 - denominator.bit_length())


class RunningVariance:
    def __init__(self) -> None:
        self._count = 0
        self._sum = 0  # In units of 2**-_SCALE.
        self._squares = 0  # In units of 2**(-2 * _SCALE).

    def extend(self, readings) -> None:
        stream = iter(readings)
        while block := list(islice(stream, _BLOCK)):
            # Centre on a member of the block to limit cancellation.
            first = block[0]
            offsets = [x - first for x in block]
            size = len(block)
            pivot = _fixed(first)
            total = _fixed(fsum(offsets))
            norm = _fixed(hypot(*offsets))

            # Undo the centring in integer arithmetic.
            self._count += size
            self._sum += size * pivot + total
            self._squares += pivot * (size * pivot + 2 * total) + norm * norm

    def variance(self) -> float:
        n = self._count
        if n < 2:
            return 0.0
        spread = max(0, n * self._squares - self._sum * self._sum)
        return spread / ((n * n) << (2 * _SCALE))
