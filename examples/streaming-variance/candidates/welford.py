def variance(values):
    count, mean, spread = 0, 0.0, 0.0
    for value in values:
        count += 1
        step = value - mean
        mean += step / count
        spread += step * (value - mean)
    return spread / count
