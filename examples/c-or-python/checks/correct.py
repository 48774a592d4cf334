def check(candidate, box):
    for limit, start in [(10, 9), (100, 97), (1000, 871)]:
        assert box.run(["./collatz"], stdin=f"{limit}\n").stdout == f"{start}\n"
