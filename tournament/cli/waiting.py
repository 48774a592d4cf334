"""What a command prints on stdout when it stops to wait."""

import json

import tournament
from tournament.common.safe_text import plain
from tournament.errors import WaitingForAnswers, WaitingForRatification


def print_wait(wait: WaitingForAnswers | WaitingForRatification, as_json: bool) -> None:
    assert wait.record is not None
    if isinstance(wait, WaitingForAnswers):
        requests = [str(path) for path in wait.requests]
        report: dict[str, object] = {"waiting": "answers", "requests": requests}
        text = plain("\n".join(requests))
    else:
        from tournament.terminal.draft import describe

        draft = tournament.draft(wait.record)
        report = {"waiting": "ratification", "draft": draft.model_dump(mode="json")}
        text = describe(draft)
    print(json.dumps({"record": str(wait.record)} | report, indent=2) if as_json else text)
