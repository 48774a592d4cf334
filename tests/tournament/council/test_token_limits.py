"""The token limit, against servers that refuse it or cut a reply off at it."""

import threading
import time

import pytest

from tests.loopback import Raw, document, error
from tournament import votes
from tournament.council.providers.roster import load_roster

USUAL = 8192
TOO_LARGE = (
    "Request too large for model `m` on tokens per minute (TPM): Limit {}, Requested {}, ..."
)


def limit_of(request):
    return request.body["max_tokens"]


def limits(site):
    return [limit_of(request) for request in site.requests]


def cut_off(written):
    choice = {"message": {"content": "Half"}, "finish_reason": "length"}
    return Raw({"choices": [choice], "usage": {"prompt_tokens": 20, "completion_tokens": written}})


def needing(tokens):
    return lambda request: "Hi" if limit_of(request) >= tokens else cut_off(limit_of(request))


def test_reasoning_models_get_the_room_that_openai_advises():
    seats = load_roster("openai,anthropic,gemini,xai,deepseek").seats.values()
    assert all(seat.max_tokens >= 25_000 for seat in seats)


def test_a_truncated_reply_is_tried_once_more_with_twice_the_room(lab):
    site = lab(needing(10_000))
    reply = site.call()
    assert (reply.text, reply.output_tokens, limits(site)) == ("Hi", USUAL + 10, [USUAL, 2 * USUAL])
    site = lab(needing(10**6))
    reply = site.call()
    assert (reply.text, reply.partial, limits(site)) == (None, "Half", [USUAL, 2 * USUAL])
    assert 'was 16,384. Raise max_tokens under [models."lab/m"]' in reply.error


def test_a_limit_that_the_user_chose_is_never_raised(lab):
    site = lab(needing(10_000), max_tokens=USUAL)
    assert "max_tokens" in site.call().error and limits(site) == [USUAL]


def test_a_reply_cut_short_by_the_servers_context_is_not_tried_again(lab):
    site = lab([cut_off(3000)])
    assert "context size" in site.call().error and limits(site) == [USUAL]


@pytest.mark.parametrize(("budget", "requests"), [(24.5, 1), (24.6, 2)])
def test_the_second_try_is_made_only_if_its_own_bound_fits(budget, requests, lab):
    site = lab(needing(10**6), input_price=0, output_price=1000)
    result = site.council("m", budget=budget).ask("Q?")
    assert len(site.requests) == requests and result.manifest.cost <= budget
    assert ("could have passed the budget" in result.error) == (requests == 1)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "max_tokens is too large: 8192. This model supports at most 4096 completion tokens."),
        (400, "max_tokens: 8192 > 4096, which is the maximum allowed for claude-3-5-20241022"),
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]"),
        (
            400,
            "a maxOutputTokens value of 8192, but the range is 1 (inclusive) to 4097 (exclusive)",
        ),
        (402, "More credits, or fewer max_tokens. You requested 8192, but can only afford 4096."),
    ],
)
def test_a_models_maximum_is_learnt_from_one_refusal(status, words, lab):
    site = lab(lambda request: error(status, words) if limit_of(request) > 4096 else "Prose")
    site.council("m").ask("Q?", schema={"type": "object"})
    assert limits(site) == [USUAL, 4096, 4096]


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (413, TOO_LARGE),
        (429, TOO_LARGE),
        (400, "This model's maximum context length is {} tokens. However, you requested {} tokens"),
    ],
)
def test_the_limit_is_lowered_to_what_the_prompt_leaves(status, words, lab):
    def script(request):
        total = len(request.prompt) + limit_of(request)
        return error(status, words.format(8000, total)) if total > 8000 else "Hi"

    site = lab(script)
    assert site.call(prompt="x" * 3000).text == "Hi"
    assert len(site.requests) == 2 and 4900 < limits(site)[1] <= 5000
    reply = site.call(prompt="x" * 9000)
    assert "Shorten the prompt" in reply.error and reply.tries == 1


def test_a_refusal_that_names_no_maximum_halves_the_limit_three_times_at_most(lab):
    site = lab([error(400, "max_tokens is too large")])
    assert 'max_tokens under [models."lab/m"]' in site.call().error
    assert limits(site) == [USUAL, 4096, 2048, 1024]


def test_a_field_of_the_wrong_name_is_not_taken_for_a_limit_too_high(lab):
    site = lab([error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")])
    assert "token_parameter" in site.call().error and limits(site) == [USUAL]


def test_a_reply_truncated_at_the_providers_maximum_is_not_blamed_on_the_setting(lab):
    site = lab([error(400, "max_tokens must be at most 4096"), cut_off(4096)])
    assert "allows only 4,096" in site.call().error and limits(site) == [USUAL, 4096]
    site = lab([cut_off(USUAL), error(400, "max_tokens must be at most 8192")])
    assert "truncated at 8,192" in site.call().error and limits(site) == [USUAL, 2 * USUAL]


def test_calls_that_each_reserve_a_whole_minutes_tokens_take_turns(lab):
    reserved = threading.Lock()

    def script(request):
        if limit_of(request) > 8000:
            return error(413, TOO_LARGE.format(8000, limit_of(request)))
        if not reserved.acquire(blocking=False):
            return error(429, "tokens per minute (TPM): Limit 8000, Used 7968, Requested 7968")
        time.sleep(0.05)
        reserved.release()
        return Raw(document("openai", '{"reason": "So.", "vote": "AYE", "confidence": 1}'))

    site, ballots = lab(script, retries=0), [{"id": 1, "motion": "M", "text": "Aye"}]
    out = site.config.parent / "record"
    result = votes.validate(ballots, council="lab/m", config=site.config, out=out)
    assert (result.usage.calls, result.usage.failures) == (3, 0)
