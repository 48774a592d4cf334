from itertools import pairwise, product
from pathlib import Path

import pytest

from tournament.council import Member, check_setup
from tournament.council.providers.config import load_config
from tournament.council.providers.families import family_of
from tournament.council.providers.roster import Roster, load_roster, resolve_model
from tournament.errors import InputError, ProviderError

LAB = '[endpoints.lab]\nurl = "http://127.0.0.1:1/v1"\n'


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "config.toml").write_text(text, encoding="utf-8")
        return tmp_path / "config.toml"

    return write


def ids(members):
    return [member.id for member in members]


def test_the_default_is_every_provider_with_a_key(monkeypatch):
    for name, value in [("GOOGLE_API_KEY", "k"), ("XAI_API_KEY", "k"), ("GROQ_API_KEY", " ")]:
        monkeypatch.setenv(name, value)
    assert [member.family for member in load_roster(None).members] == ["google", "xai"]


def test_no_council_lists_the_ways_to_get_one():
    with pytest.raises(ProviderError, match=r"(?s)OPENAI_API_KEY.*ollama/.*endpoints.*host"):
        load_roster(None)


def test_the_host_and_its_tiers():
    assert load_roster("host").members == (Member(id="host", family="host"),)
    tiered = load_roster("host", tiers=True)
    assert tiered.is_host
    assert [member.tier for member in tiered.for_role("forge")] == ["large", "medium", "small"]


def test_tiers_seat_one_familys_sizes(config):
    members = load_roster("anthropic", tiers=True).members
    assert (len(set(ids(members))), {member.family for member in members}) == (3, {"anthropic"})
    with pytest.raises(InputError, match="no sizes are known for lab/m"):
        load_roster("lab/m", config=config(LAB), tiers=True)


def test_a_named_council_and_its_roles(config, monkeypatch):
    text = """
        [roles]
        forge = "lab/smith"
        judge = "lab/overruled"
        [councils.work]
        members = ["lab/a", "lab/b"]
        synthesizer = "lab/s"
        roles = { judge = ["lab/j"] }
    """
    monkeypatch.setenv("TOURNAMENT_CONFIG", str(config(LAB + text)))
    roster = load_roster("work")
    filled = [ids(roster.for_role(role)) for role in ("elector", "forge", "judge", "synthesizer")]
    assert filled == [["lab/a", "lab/b"], ["lab/smith"], ["lab/j"], ["lab/s"]]


def test_a_roster_stands_without_its_config_and_holds_no_secret(config, monkeypatch, tmp_path):
    monkeypatch.setenv("LAB_KEY", "a-secret-value")
    roster = load_roster("lab/a, xai", config=config(LAB + 'key_env = "LAB_KEY"'))
    stored = roster.model_dump_json()
    assert Roster.model_validate_json(stored) == roster
    assert "a-secret-value" not in stored and str(tmp_path) not in stored
    assert ids(roster.for_role("elector")) == ["lab/a"]


def test_neighbours_differ_in_family_wherever_they_can():
    for families in product("abc", repeat=6):
        members = [Member(id=str(n), family=family) for n, family in enumerate(families)]
        order = Roster(members=members).for_role("candidate")
        unavoidable = max(0, 2 * max(map(families.count, "abc")) - len(families) - 1)
        assert sorted(ids(order)) == ids(members)
        assert sum(a.family == b.family for a, b in pairwise(order)) == unavoidable


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("openai/gpt-oss-120b", "openai"),
        ("o3-mini", "openai"),
        ("us.anthropic.claude-opus-5-5", "anthropic"),
        ("meta-llama/Llama-3.3-70B", "meta"),
        ("deepseek-r1-distill-llama-70b", "deepseek"),
        ("hf.co/unsloth/gemma-3-GGUF:Q4", "google"),
        ("qwen3:8b", "alibaba"),
        ("ministral-8b", "mistral"),
        ("zai-org/GLM-5.3", "zhipu"),
        ("acme/Falcon-7b", "falcon"),
        ("dolphin-2", "dolphin"),
    ],
)
def test_a_family_comes_from_the_model(model, family):
    assert family_of(model) == family


def test_every_default_model_has_a_price():
    settings = load_config()
    for name, endpoint in settings.endpoints.items():
        for model in filter(None, [endpoint.model, *endpoint.tiers.values()]):
            assert resolve_model(f"{name}/{model}", settings).cost(1, 1) > 0


def test_the_config_overrides_the_catalog(config):
    text = """
        [endpoints.openai]
        model = "gpt-5.5"
        [models."openai/gpt-5.5"]
        input_price = 1
        output_price = 2
        family = "ours"
    """
    (seat,) = load_roster("openai", config=config(text)).seats.values()
    assert (seat.model, seat.family, seat.cost(10**6, 10**6)) == ("gpt-5.5", "ours", 3)


def test_a_long_prompt_has_its_own_price():
    seat = load_roster("xai/grok-4.6").seats["xai/grok-4.6"]
    assert seat.cost(400_000, 0) == 4 * seat.cost(200_000, 0)


def test_only_a_model_on_this_machine_is_free(config):
    moved = config('[endpoints.vllm]\nurl = "https://gpu.invalid/v1"')
    seats = load_roster("ollama/m,ollama/m:cloud,vllm/m", config=moved).seats.values()
    assert [seat.cost(1, 1) for seat in seats] == [0, None, None]


@pytest.mark.parametrize(
    ("text", "council", "words"),
    [
        (
            LAB + 'wier = "openai"',
            "lab/m",
            "endpoints.lab: unknown key 'wier'. Did you mean 'wire'",
        ),
        (LAB + 'wire = "grpc"', "lab/m", "'anthropic'"),
        (LAB + "concurrency = 0", "lab/m", "concurrency"),
        (LAB + "input_price = nan\noutput_price = 1", "lab/m", "input_price"),
        (LAB + "input_price = 1", "lab/m", "Give both"),
        (LAB + '[roles]\nforger = "lab/m"', "lab/m", "Did you mean 'forge'"),
        (LAB + '[models."lob/m"]', "lab/m", "Did you mean 'lab'"),
        (LAB + "[councils]\nwork = []", "work", "names no model"),
        (LAB + '[councils]\nwork = ["lab/m"]', "wrok", "Did you mean 'work'"),
        ('[endpoint.lab]\nurl = "x"', "lab/m", "Did you mean 'endpoints'"),
        ('[[endpoints]]\nurl = "x"', "lab/m", "[endpoints.NAME]"),
        ('[endpoints.lab]\nurl = "localhost:8080"', "lab/m", "web address"),
        ('[endpoints.lab]\nurl = "http://h:port/v1"', "lab/m", "web address"),
        ('[endpoints.lab]\nurl = "http://h/v1/chat/completions"', "lab/m", "end at the version"),
        ("[endpoints.lab]", "lab/m", "'url' is missing"),
        ("", "antropic/x", "Did you mean 'anthropic'"),
        ("", "ollama", "ollama/MODEL"),
        ("", "host,openai", "Name it alone"),
        ("", " , ", "names no model"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(text, council, words, config):
    with pytest.raises(InputError) as raised:
        load_roster(council, config=config(text))
    assert words in str(raised.value)


@pytest.mark.parametrize(
    "line",
    [
        'url = "http://me:hunter2hunter2@h/v1"',
        'url = "http://h/v1?key=hunter2hunter2"',
        'url = "http://h/v1"\nkey_env = "sk-hunter2hunter2"',
        'url = "http://h/v1"\napi_key = "hunter2hunter2"',
    ],
)
def test_a_secret_in_the_config_is_refused_unquoted(line, config):
    with pytest.raises(InputError, match="key_env") as raised:
        load_roster("lab/m", config=config(f"[endpoints.lab]\n{line}"))
    assert "hunter2" not in str(raised.value)


def test_the_documented_config_works(config):
    page = (Path(__file__).parents[3] / "docs/councils.md").read_text(encoding="utf-8")
    roster = load_roster("work", config=config(page.split("```toml")[1].split("```")[0]))
    assert ids(roster.members)[::2] == ["openai/gpt-5.5", "lab/big"]
    assert ids(roster.for_role("forge")) == ["anthropic/claude-opus-5-5"]
    for name, endpoint in load_config().endpoints.items():
        assert f"| `{name}`" in page and (endpoint.model or "") in page


def test_the_setup_says_who_is_ready(config, monkeypatch):
    monkeypatch.setenv("XAI_API_KEY", "a-secret-value")
    monkeypatch.setenv("GROQ_API_KEY", "two\nlines")
    setup = check_setup(config(LAB + '[councils]\ngood = ["lab/m"]\nbad = ["lob/m"]'))
    states = {provider.name: provider.state for provider in setup.providers}
    wanted = {"xai": "ready", "groq": "bad key", "openai": "no key", "lab": "no key needed"}
    assert wanted.items() <= states.items()
    assert setup.councils == {"good": ("lab/m",)}
    assert ["GROQ_API_KEY" in setup.problems[0], "councils.bad" in setup.problems[1]] == [True] * 2
