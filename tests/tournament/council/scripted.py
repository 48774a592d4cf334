"""A scripted council for the tests of `ask`: a and b say yes, and everyone else says no."""

import re

from tests.loopback import error

_MARKS = {
    "Group their answers": "clustering",
    "Write the one answer": "synthesis",
    "debating the question": "debate",
    "Try to refute": "critique",
    "You are the\njudge": "ruling",
    "voting for exactly one": "vote",
    "Audit their claims": "audit",
    "Revise yours": "revision",
}


def phase_of(request):
    return next((phase for mark, phase in _MARKS.items() if mark in request.prompt), "answer")


def council(fail=(), **overrides):
    """`fail` lists the (model, phase) pairs that get an error; `overrides` fix a phase's reply."""

    def script(request):
        phase, side = phase_of(request), "yes" if request.model in ("a", "b") else "no"
        if (request.model, phase) in fail:
            return error(400, f"No {phase} today")
        if phase in overrides:
            return overrides[phase]
        if phase == "vote":
            return {"choice": side.upper(), "reason": "Because."}
        if phase != "clustering":
            return f"{side}: my {phase}"
        sides = {}
        for id, side in re.findall(r'<answer id="(\w+)">\n(\w+)', request.prompt):
            sides.setdefault(side, []).append(id)
        return {
            "positions": [
                {"label": s, "summary": f"Says {s}", "answer_ids": sides[s]} for s in sides
            ],
            "conflicts": [{"topic": "Whether", "positions": list(sides)}],
            "consensus_score": 0.99,
        }

    return script
