import math


class RunningVariance:
    """Population variance from integer sums of readings scaled by 2**shift."""

    def __init__(self) -> None:
        # count, shift, sum, sum of squares
        self._state = (0, 0, 0, 0)

    def extend(self, readings) -> None:
        count, shift, total, squares = self._state
        scale = _scale(shift)
        try:
            for x in readings:
                scaled = x * scale
                if scaled.is_integer():
                    value = int(scaled)
                else:
                    # Either x needs a finer unit or the float product overflowed.
                    # nan and inf raise here, before the sums change.
                    numerator, denominator = x.as_integer_ratio()
                    bits = denominator.bit_length() - 1
                    if bits > shift:
                        total <<= bits - shift
                        squares <<= 2 * (bits - shift)
                        shift = bits
                        scale = _scale(shift)
                    value = numerator << (shift - bits)
                total += value
                squares += value * value
                count += 1
        finally:
            # Keep the readings already consumed if the source raises.
            self._state = (count, shift, total, squares)

    def variance(self) -> float:
        count, shift, total, squares = self._state
        if count < 2:
            return 0.0
        return (count * squares - total * total) / ((count * count) << (2 * shift))


def _scale(shift):
    """Return 2**shift as a float, or inf if it does not fit."""
    return math.ldexp(1.0, shift) if shift < 1024 else math.inf
