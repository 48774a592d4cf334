def check(candidate, box):
    assert box.run(["./collatz"], stdin="10000\n").stdout == "6171\n"
