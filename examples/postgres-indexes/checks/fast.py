from server import start


def check(candidate, box):
    select = start(box)
    [orders] = select("SELECT count(*) FROM orders;")
    lookups = "".join(f"SELECT count(id) FROM orders WHERE customer = {n};\n" for n in range(20))
    with box.timed():
        counts = select(lookups)
    assert counts == [orders // 10_000] * 20
