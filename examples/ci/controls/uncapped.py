def delay(attempt):
    return 2**attempt
