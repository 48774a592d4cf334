def variance(values):
    return 0.0
