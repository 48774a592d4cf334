def check(candidate, box):
    for word, text in [("aa", "aaaaa"), ("needle", ""), ("é", "café é"), ("ab", "abab\nab")]:
        result = box.run(["target/release/count", word, "/dev/stdin"], stdin=text, check=True)
        assert int(result.stdout) == text.count(word)
