"""The answers as a second grader should see them: with no sign of which arm gave which."""

import hashlib
import hmac
import json
import secrets
from pathlib import Path

from forge.prompting import listing
from tournament.common.journal import write_whole
from tournament.evaluation.checkpoint import KEY_BYTES, write_private
from tournament.evaluation.recording import Recording
from tournament.evaluation.scores import grade
from tournament.evaluation.suite import suite

SET = Path("grading", "set.jsonl")
MAP = Path("private", "map.json")


def write_grading_set(recording: Recording, run: Path) -> None:
    salt, items, sources = _salt(run / MAP.parent), [], {}
    for attempt in recording.attempts:
        for arm, pick in attempt.graded.items():
            id = hmac.new(salt, f"{attempt.task}/{arm}".encode(), hashlib.sha256).hexdigest()[:12]
            # Only a tournament has a shortlist, so showing one would give the arm away.
            winner = attempt.solutions.get(pick.shortlist[0]) if pick.mode == "SINGLE" else None
            question = suite()[attempt.task].question
            items.append({"id": id, "question": question, "answer": winner and listing(winner)})
            sources[id] = {"task": attempt.task, "arm": arm, "grade": grade(attempt, pick)}
    # Each line begins with its id, so that sorting shuffles them.
    write_whole(run / SET, "".join(sorted(json.dumps(item) + "\n" for item in items)).encode())
    write_whole(run / MAP, json.dumps(sources, indent=1).encode() + b"\n")


def _salt(private: Path) -> bytes:
    """Kept, so that an item's id holds as the run grows."""
    private.mkdir(mode=0o700, exist_ok=True)
    if not (path := private / "salt").exists():
        write_private(path, secrets.token_bytes(KEY_BYTES))
    return path.read_bytes()
