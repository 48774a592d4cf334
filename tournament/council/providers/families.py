"""Whose model it is. Two hosts that serve one maker's models are one voice, not two."""

import re

from tournament.council.providers.config import catalog


def family_of(model: str) -> str:
    """The maker of `model`, or else its first word, so that a stranger's sizes are one family."""
    name = model.casefold().rpartition("/")[2]
    for text in (name, model.casefold()):
        # The earliest mark wins: `deepseek-r1-distill-llama` is DeepSeek's.
        marks = [
            (found.start(), family)
            for family, pattern in catalog()["families"].items()
            if (found := re.search(rf"(?<![a-z0-9])(?:{pattern})", text))
        ]
        if marks:
            return str(min(marks)[1])
    word = re.search(r"[^\W\d_]+", name)
    return word[0] if word else name
