"""The optimistic parse: what a ballot seems to say, at once and with no model."""

import re
import unicodedata

from tournament.council.replies.extraction import without_reasoning
from tournament.votes.counting.ballots import Choice

_MEANINGS: dict[Choice, str] = {
    "AYE": r"aye|yea|yes|for|in favou?r|support",
    "NAY": r"nay|no|against|oppose",
    "ABSTAIN": r"abstain|abstention|present",
}
_WORD = "(?:" + "|".join(f"(?P<{choice}>{words})" for choice, words in _MEANINGS.items()) + r")\b"
_NOT_THE_VOTER = re.compile(r"~~[^~\n]*+~~|^ *+>.*", re.MULTILINE)
_EMPHASIS = re.compile(r"[*_`#\"]|</?\w{1,6}>|\x1b\[[\d;]*+m")
# From the most deliberate way of casting a vote to the least.
_FORMS = [
    re.compile(form, re.IGNORECASE | re.MULTILINE)
    for form in (
        rf"\[x\] *+{_WORD}",
        rf"^[^\w\n]*+(?:\w++ )?(?:vote|choice|decision) *+[:=|]\s*+{_WORD}",
        rf"\b(?:I vote|my vote is)[ :]++{_WORD}",
        rf"\A\s*+{_WORD} *+(?:[-.,:;!]|$)",
        rf"\bI (?=abstain|support|oppose){_WORD}",
    )
]


def parse(text: str) -> Choice:
    """The last vote in the most deliberate form that `text` has; `ABSTAIN` if it has none."""
    text = without_reasoning(unicodedata.normalize("NFKC", text.replace("\r\n", "\n")))
    own = _EMPHASIS.sub("", _NOT_THE_VOTER.sub("", text))
    for form in _FORMS:
        if matches := list(form.finditer(own)):
            return next(choice for choice in _MEANINGS if matches[-1][choice])
    return "ABSTAIN"
