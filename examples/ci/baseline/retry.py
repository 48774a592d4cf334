def delay(attempt):
    return min(1 + attempt, 60)
