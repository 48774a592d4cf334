def dumps(value):
    return b"[]"
