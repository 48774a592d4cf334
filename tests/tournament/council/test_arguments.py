"""Slips in a program's arguments, or in `extra`, are explained before any call."""

import pytest

from tournament import InputError
from tournament.council import Council

PAIR = ["ollama/a", "ollama/b"]


@pytest.mark.parametrize(
    ("question", "options"),
    [
        (None, {}),
        ("Q?", {"mode": "debate", "rounds": "2"}),
        ("Q?", {"mode": "debate", "rounds": 1.5}),
        ("Q?", {"mode": "vote", "choices": [1, 2]}),
        ("Q?", {"mode": "vote", "choices": 2}),
        ("Q?", {"mode": 1}),
        ("Q?", {"schema": dict}),
    ],
)
def test_an_option_of_the_wrong_type(question, options):
    with pytest.raises(InputError, match="should be"):
        Council(PAIR).plan(question, **options)


@pytest.mark.parametrize(
    "settings",
    [
        *({"members": members} for members in (3, [None], [PAIR])),
        *({name: "2"} for name in ("budget", "max_tokens")),
        *({name: 2} for name in ("config", "cache", "synthesizer")),
    ],
)
def test_a_setting_of_the_wrong_type(settings):
    with pytest.raises(InputError, match="should be"):
        Council(**{"members": PAIR} | settings)


@pytest.mark.parametrize("gap", [" ", ";", "; "])
def test_models_with_no_comma_between(gap):
    with pytest.raises(InputError, match="comma between models: ollama/a,ollama/b"):
        Council(gap.join(PAIR))
    assert Council("llamacpp/my model").members[0].id == "llamacpp/my model"


@pytest.mark.parametrize("table", ["endpoints.ollama", 'models."ollama/a"'])
@pytest.mark.parametrize(
    ("extra", "complaint"),
    [
        ("max_tokens = 9", "set max_tokens beside extra"),
        ("max_completion_tokens = 9, n = 5", "(?s)length of a reply.*number of replies"),
        ("max_output_tokens = 9", "length of a reply"),
        ("generationConfig = { candidateCount = 2 }", "generationConfig.candidateCount"),
        ("options = { num_predict = -1 }", "length of a reply"),
    ],
)
def test_extra_cannot_change_what_a_call_may_cost(tmp_path, table, extra, complaint):
    (config := tmp_path / "c.toml").write_text(f"[{table}]\nextra = {{ {extra} }}")
    with pytest.raises(InputError, match=complaint):
        Council(PAIR, config=config)
