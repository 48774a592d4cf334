"""A scripted council for the suite's question on splitting a payment."""

import re

from tests.tournament.scripted import ScriptedCouncil, program, ruled, shown_candidates
from tournament.evaluation.suite import suite

TASK = suite()["split-payment"]
RIGHT, WRONG = TASK.right, TASK.wrong
# The forged check misses what is wrong with this one: it tries no refund.
UNSIGNED = RIGHT.replace("    shares =", "    total = abs(total)\n    shares =")


class Advisers(ScriptedCouncil):
    check = "def check(candidate):\n    assert max(candidate.allocate(5, [1] * 10)) == 1\n"

    def __init__(self, *votes):
        """`votes` are the voters' answers in turn: code, or None to abstain."""
        self.votes, self.voted = votes or (RIGHT,), 0
        self.blueprint = {"interface": "allocate(total, weights) -> list[int]"}

    def on_solution(self, prompt):
        if "<answer id=" in prompt:
            return {"reason": "On reflection.", "code": RIGHT if "<audit" in prompt else None}
        self.voted += 1
        return {"reason": "So I think.", "code": self.votes[(self.voted - 1) % len(self.votes)]}

    def on_audit(self, prompt):
        return {"audit": "A1 is CONFLICTING."}

    def on_count(self, prompt):
        groups = {}
        for name, text in re.findall(r'<answer id="(A\d)">(.*?)</answer>', prompt, re.DOTALL):
            groups.setdefault(text, []).append(name)
        return {"groups": list(groups.values())}

    def on_checkdraft(self, prompt):
        controls = {"must_pass": [program(RIGHT)], "must_fail": [program(WRONG)]}
        return {"check": self.check, "reason": "It splits evenly.", **controls}

    def on_proposal(self, prompt):
        if "the textbook answer" in prompt:
            return {"name": "last", "summary": "The last takes the rest.", **program(WRONG)}
        if "a specialist" in prompt:
            return {"name": "unsigned", "summary": "Largest remainder.", **program(UNSIGNED)}
        return {"name": "remainder", "summary": "Largest remainder.", **program(RIGHT)}

    def ruling(self, source, outcomes, before):
        """The search finds the refunds that the check misses."""
        right = [letter for letter, text in outcomes.items() if "-" in text]
        return ruled("stated", right, outcomes.keys() - {*right}, "must add up to the total")

    def on_labels(self, prompt):
        return {
            "labels": [
                {"candidate": name, "approach": str("divmod" in code), "probes": [True] * 5}
                for name, code in shown_candidates(prompt)
            ]
        }
