"""Text from users, models and candidates, made safe to print."""

import re

# Colour codes and other escape sequences, whole.
_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])"
# Control characters but tab and newline, direction overrides, and halves of surrogate pairs.
_CHARACTER = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_UNSAFE = re.compile(f"{_SEQUENCE}|{_CHARACTER}")


def plain(text: str) -> str:
    """`text` with nothing in it that a terminal would obey."""
    return _UNSAFE.sub("", text)
