from server import start


def check(candidate, box):
    [size] = start(box)("SELECT pg_relation_size('by_customer');")
    return size
