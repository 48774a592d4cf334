from versions import newest


def test_a_later_major_wins():
    assert newest(["1.9", "2.0"]) == "2.0"
