from fractions import Fraction
from statistics import pvariance


def variance(values):
    return float(pvariance([Fraction(value) for value in values]))
