from versions import newest


def test_a_later_major_wins():
    assert newest(["1.9", "2.0"]) == "2.0"


def test_ten_follows_nine():
    assert newest(["1.9", "1.10"]) == "1.10"
