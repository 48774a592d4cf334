"""Running population variance by Welford's method on shifted readings."""

from collections.abc import Iterable


class RunningVariance:
    def __init__(self) -> None:
        self._count = 0
        self._origin = 0.0  # The first reading.
        self._mean = 0.0  # Mean of (reading - origin).
        self._m2 = 0.0  # Sum of squared deviations from the mean.

    def extend(self, readings: Iterable[float]) -> None:
        """Append the readings, in order, to the stream."""
        count, origin = self._count, self._origin
        mean, m2 = self._mean, self._m2
        try:
            for reading in readings:
                if not count:
                    origin = reading
                # Floats near 1e9 are about 1e-7 apart, so an unshifted mean
                # would round away delta / count late in a long stream.
                offset = reading - origin
                delta = offset - mean
                count += 1
                mean += delta / count
                # The mean moves toward offset without passing it, so the
                # two factors cannot have opposite signs.
                m2 += delta * (offset - mean)
        finally:
            # Keep the readings already consumed if the iterator raises.
            self._count, self._origin = count, origin
            self._mean, self._m2 = mean, m2

    def variance(self) -> float:
        """Return the population variance, or 0.0 below two readings."""
        if self._count < 2:
            return 0.0
        return self._m2 / self._count
