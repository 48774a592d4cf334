"""Text from users, models and candidates, made safe to print."""

import re

# Control characters but tab and newline, direction overrides, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """`text` with nothing in it that a terminal would obey."""
    return _UNSAFE.sub("", text)
