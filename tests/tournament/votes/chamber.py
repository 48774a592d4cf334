"""A scripted council that votes and reads ballots."""

import json
import re
from pathlib import Path

from tests.tournament.scripted import ScriptedCouncil

BALLOTS = Path(__file__).with_name("ballots.jsonl")
COUNCIL = "lab/a,lab/b,lab/c"
# The parse takes it for an aye.
RETRACTED = "Vote: AYE\nOn second thoughts, count me against."


def lens_of(prompt):
    if "did not agree" in prompt:
        return "review"
    return re.search(r"You are the (text|structure|witness)", prompt)[1]


def voter_of(prompt):
    return int(re.search(r"You are voter-(\d+)", prompt)[1])


def slips(*texts, motion="Ship it."):
    return [{"id": f"b{n}", "motion": motion, "text": text} for n, text in enumerate(texts, 1)]


def entries(record, kind):
    lines = (record / "journal.jsonl").read_text().splitlines()
    return [entry for entry in map(json.loads, lines) if entry["kind"] == kind]


class Chamber(ScriptedCouncil):
    """Voters cast `texts` in turn, and readers understand them."""

    def __init__(self, *texts):
        self.texts = texts or ("Vote: AYE",)

    def __call__(self, request):
        return self.answer(request.schema["title"] if request.schema else "prose", request.prompt)

    def on_prose(self, prompt):
        if "Do not vote yet" in prompt:
            return f"Speech {voter_of(prompt)}, having heard {prompt.count('<speech-')}."
        return self.texts[(voter_of(prompt) - 1) % len(self.texts)]

    def mark(self, prompt, motion, text):
        said = re.search("AYE|NAY", text)
        vote = "NAY" if "against" in text else said[0] if said else "ABSTAIN"
        return {"reason": "So it reads.", "vote": vote, "confidence": 0.9}
