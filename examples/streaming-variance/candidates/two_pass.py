def variance(values):
    kept = list(values)
    mean = sum(kept) / len(kept)
    return sum((value - mean) ** 2 for value in kept) / len(kept)
