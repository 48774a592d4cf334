def variance(values):
    count, total, squares = 0, 0.0, 0.0
    for value in values:
        count += 1
        total += value
        squares += value * value
    return squares / count - (total / count) ** 2
