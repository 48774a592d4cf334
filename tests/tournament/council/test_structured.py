import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.frozen import Frozen
from tournament.council.replies.extraction import json_values, without_reasoning
from tournament.council.replies.structured import ask_for
from tournament.domain.calls import Call, Member, Reply


class Review(Frozen):
    title: str
    score: float


GOOD = '{"title": "Race", "score": 3}'
DRAFT = '{"title": "Draft", "score": 9}'
CALL = Call(
    place="elector/1",
    phase="constitution",
    role="elector",
    member=Member(id="lab/m", family="m"),
    prompt="Review it.",
    prompt_version="1",
)


def asked(*replies, verify=None):
    calls = []

    async def caller(call):
        calls.append(call)
        reply = replies[len(calls) - 1]
        return reply if isinstance(reply, Reply) else Reply(text=reply)

    return asyncio.run(ask_for(caller, CALL, Review, verify)), calls


@pytest.mark.parametrize(
    "text",
    [
        f"Sure! Here it is:\n```json\n{GOOD}\n```\nAnything else?",
        f"For x in {{1, 2}} and [0, 1), see [1] and {{name}}: {GOOD}",
        f'The shape is {{"title": ..., "score": ...}}, so: {GOOD}',
        f"<think>{DRAFT}</think>{GOOD}",
        f"Perhaps {DRAFT}. No.\n</think>\n\n{GOOD}",
        f"{GOOD}\nThat is, {GOOD}",
        f"\ufeff{GOOD}",
        '{"title": "Race", "score": 3,\n}',
    ],
)
def test_a_reply_with_one_reading_needs_no_repair(text):
    answer, calls = asked(text)
    assert (answer.value, len(calls)) == (Review(title="Race", score=3), 1)
    assert calls[0].answer_schema == Review.model_json_schema()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("I would rather not.", "no JSON"),
        ('{"title": "Race"}', "score: Field required"),
        ('{"title": "Race", "score": NaN}', "not valid"),
        ('{"title": "Race", "score": 1e999}', "not valid"),
        ('{"title": "\\ud83d", "score": 1}', "not valid"),
        ('{"title": "A", "title": "B", "score": 1}', "two values"),
        ("{'title': 'Race', 'score': 3}", "not valid"),
        (f'{{"rejected": {DRAFT}, "title": "Cut of', "not valid"),
        (f"{DRAFT} or else {GOOD}", "several different"),
        (f"<think>{DRAFT}", "no JSON"),
        pytest.param('{"title": "' + '\\"' * 100_000, "never closed", id="long"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_anything_else_gets_one_repair_that_names_the_fault(text, complaint):
    answer, (first, repair) = asked(text, GOOD)
    assert answer.value.title == "Race"
    assert (repair.place, repair.attempt) == (first.place, 1)
    assert all(part in repair.prompt for part in (CALL.prompt, text, complaint))


def test_a_second_bad_reply_is_a_loss_and_not_the_providers_fault():
    answer, calls = asked(GOOD, GOOD, verify=lambda review: "Too harsh.")
    assert (answer.value, answer.unreachable, len(calls)) == (None, False, 2)
    assert "Too harsh." in answer.error


def test_a_providers_failure_is_not_repaired():
    answer, calls = asked(Reply(error="HTTP 404"))
    assert (answer.error, answer.unreachable, len(calls)) == ("HTTP 404", True, 1)


@pytest.mark.parametrize(
    "text",
    [
        "Strip everything up to `</think>` first.",
        "It writes <think>\nthis\n</think>\nand goes on.",
        "```\n</think>\n```",
        '{"code": "a\n</think>\nb"}',
    ],
)
def test_an_answer_about_think_tags_is_left_whole(text):
    assert without_reasoning(text) == text


TRICKY = st.lists(st.sampled_from('{}[]",\\`\n xé')).map("".join)


@settings(deadline=None, database=None)
@given(st.dictionaries(TRICKY, TRICKY | st.lists(st.integers())))
def test_any_object_comes_through_a_fence_unchanged(value):
    assert list(json_values(f"Here:\n```json\n{json.dumps(value)}\n```")) == [value]
