"""A scripted council for one small question, answering each role by the title of its schema.

Subclass it, or set an attribute, to make one role misbehave.
"""

import re

from tournament.phases.electors import STANCES

QUESTION = "How should we total a list of floats exactly?"

EXACT = "import math\n\ndef total(values):\n    return math.fsum(values)\n"
EXACT_TOO = "from math import fsum\n\ndef total(values):\n    return fsum(values)\n"
RATIONAL = (
    "from fractions import Fraction\n\n"
    "def total(values):\n    return float(sum(map(Fraction, values)))\n"
)
NAIVE = "def total(values):\n    s = 0.0\n    for v in values:\n        s += v\n    return s\n"
ZERO = "def total(values):\n    return 0.0\n"
CHECK = (
    "def check(candidate):\n"
    "    assert candidate.total([1.0, 2.0]) == 3.0\n"
    "    assert candidate.total([1e16, 1.0, -1e16]) == 1.0  # the hidden input\n"
)


def program(source):
    return {"files": [{"path": "solution.py", "content": source}], "setup": None}


def drafted(name, importance=5, required=True):
    claim = f"The total is {name}."
    return {"id": name, "claim": claim, "importance": importance, "required": required}


class ScriptedCouncil:
    criteria = (drafted("exact"),)
    check = CHECK
    blueprint = {}
    objections = ()

    def __call__(self, request):
        return self.answer(request.schema["title"], request.prompt)

    def answer(self, title, prompt):
        return getattr(self, f"on_{title.lower()}")(prompt)

    def on_draft(self, prompt):
        return {"criteria": list(self.criteria)}

    def on_grouping(self, prompt):
        groups = {}
        for item, name, claim in re.findall(r"^(i\d+) \[(.*?)\] (.*)", prompt, re.MULTILINE):
            groups.setdefault(name, {"id": name, "claim": claim, "items": []})["items"].append(item)
        return {"groups": list(groups.values())}

    def on_marks(self, prompt):
        cases = enumerate(shown_cases(prompt), 1)
        return {"readings": [{"number": n} | self.mark(prompt, *case) for n, case in cases]}

    def on_mark(self, prompt):
        return self.mark(prompt, *shown_cases(prompt)[0])

    def mark(self, prompt, motion, text):
        """An item supports the criterion worded as it is, and a ballot means what it says."""
        vote = "AYE" if text == motion or text.startswith("Vote: AYE") else "NAY"
        return {"reason": "So it reads.", "vote": vote, "confidence": 0.9}

    def on_paper(self, prompt):
        proposed = re.findall(r'<proposed-\w+ id="(.*?)">', prompt)
        return {"votes": [{"id": name} | self.line(prompt, name) for name in proposed]}

    def line(self, prompt, name):
        return {"reason": "Nobody asked.", "vote": "NAY", "required": False, "importance": 1}

    def on_blueprint(self, prompt):
        kinds = {"readable": "estimate-only", "lucky": "unverifiable"}
        return {
            "interface": "total(values) -> float",
            "criteria": [
                {"criterion": name, "kind": kinds.get(name, "checkable"), "reason": "By nature."}
                for name in listed_criteria(prompt)
            ],
            "probes": [f"Probe {number}?" for number in range(5)],
            "textbook": "Add the values in a loop.",
            **self.blueprint,
        }

    def on_checkdraft(self, prompt):
        controls = {"must_pass": [program(RATIONAL)], "must_fail": [program(ZERO)]}
        return {"check": self.check, "reason": "It cancels.", **controls}

    def on_proposal(self, prompt):
        if "the textbook answer" in prompt:
            return {"name": "loop", "summary": "Adds in order.", **program(NAIVE)}
        source = EXACT_TOO if "a specialist" in prompt else EXACT
        return {"name": "fsum", "summary": "Uses math.fsum.", **program(source)}

    def on_labels(self, prompt):
        def label(name, code):
            approach = next(word for word in ("fsum", "Fraction", "def") if word in code)
            probes = ["fsum" in code] * len(re.findall(r"^  \d+\. ", prompt, re.MULTILINE))
            return {"candidate": name, "approach": approach, "probes": probes}

        return {"labels": [label(*shown) for shown in shown_candidates(prompt)]}

    def on_ratings(self, prompt):
        ratings = [
            {"candidate": name, "criterion": criterion, "rating": 3, "reason": "It reads well."}
            for name, _ in shown_candidates(prompt)
            for criterion in listed_criteria(prompt)
        ]
        return {"ratings": ratings}

    def on_objections(self, prompt):
        return {"analysis": "As follows.", "programs": list(self.objections)}

    def on_rulings(self, prompt):
        cases = enumerate(shown_outcomes(prompt), 1)
        return {"rulings": [{"case": n} | self.ruling(*case) for n, case in cases]}

    def ruling(self, source, outcomes, before):
        """`outcomes` are by letter, and `before` is the base's letter."""
        return ruled("untouched")


class Independent(ScriptedCouncil):
    """No two drafts are the same word for word, so the registrar and the readers have work."""

    def on_draft(self, prompt):
        return {"criteria": [*self.criteria, drafted(f"wish-{elector_of(prompt)}")]}


def elector_of(prompt):
    return next(number for number, stance in enumerate(STANCES, 1) if stance in prompt)


def objection(name, source, probes="task"):
    return {"name": name, "probes": probes, "program": source}


def ruled(scope, right=(), wrong=(), quotation=""):
    marks = {"right": list(right), "wrong": list(wrong)}
    return {"reason": "So it must be.", "scope": scope, "quotation": quotation, **marks}


def shown_outcomes(prompt):
    """For each case before a referee: its source, its outcomes by letter, and the base's letter."""
    tag = re.search(r"tags ending in (\w+)", prompt)[1]
    for case in re.findall(rf"<case-{tag} .*?</case-{tag}>", prompt, re.DOTALL):
        source = re.search(rf"<program-{tag}>\n(.*?)\n</program-{tag}>", case, re.DOTALL)[1]
        shown = re.findall(rf'letter="(\w)"(.*?)>\n(.*?)\n</outcome-{tag}>', case, re.DOTALL)
        before = next((letter for letter, mark, _ in shown if mark), None)
        yield source, {letter: text for letter, _, text in shown}, before


def listed_criteria(prompt):
    return re.findall(r"^- ([\w-]+)", prompt.split("<criteria>")[1].split("</criteria>")[0], re.M)


def shown_candidates(prompt):
    return re.findall(r'<candidate id="(c\d+)">(.*?)</candidate>', prompt, re.DOTALL)


def shown_cases(prompt):
    """Each ballot or item before a reader, with the motion or criterion that it stands under."""
    cases, motion = [], None
    tagged = r"<((motion|criterion|ballot|item)-[0-9a-f]{12})[^>]*>(.*?)</\1>"
    for _, kind, text in re.findall(tagged, prompt, re.DOTALL):
        if kind in ("motion", "criterion"):
            motion = text
        else:
            cases.append((motion, text.strip()))
    return cases
