LINES = 2_000_000


def check(candidate, box):
    box.run(f"yes 'a needle in a stack of noodle' | head -n {LINES} > text", check=True)
    with box.timed():
        result = box.run(["target/release/count", "needle", "text"], check=True)
    assert int(result.stdout) == LINES
