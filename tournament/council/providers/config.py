"""The config file, and the dated catalog of providers that it overrides."""

import ipaddress
import os
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from gate.frozen import Frozen
from tournament.common.user_files import Pathish, did_you_mean, read_toml, validate
from tournament.errors import InputError

WireName = Literal["openai", "anthropic", "gemini", "responses"]
Structured = Literal["schema", "object", "prompt"]
TIERS = ("large", "medium", "small")
ROLES = (
    *("elector", "registrar", "forge", "candidate", "estimator", "reader", "witness", "judge"),
    *("examiner", "referee", "synthesizer"),
)
_ROUTES = ("/chat/completions", "/messages", "/responses")
# As any wire or server spells them, less case and underscores.
_REPLY_LENGTH = {
    *("maxtokens", "maxcompletiontokens", "maxoutputtokens", "maxnewtokens", "maxtokenstosample"),
    *("maxlength", "maxgenlen", "npredict", "numpredict"),
}
_REPLY_COUNT = {"n", "ncmpl", "bestof", "candidatecount", "numreturnsequences", "numgenerations"}
# Other tables, such as `reasoning`, have a `max_tokens` that only divides the reply's.
_SAMPLING_TABLES = {"generationconfig", "options", "parameters", "samplingparams", "extrabody"}


def _as_list(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _base_url(url: str) -> str:
    url = url.strip().rstrip("/")
    # The value is never quoted: it may be the very secret that is being refused.
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or " " in url:
        raise ValueError('should be a web address, such as "http://127.0.0.1:8080/v1".')
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("may hold no password or query. Name the key's variable in key_env.")
    for route in _ROUTES:
        if url.endswith(route):
            raise ValueError(f"should end at the version. Leave out {route}.")
    return url


def _variables(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        like_a_key = re.search(r"[A-Za-z0-9]{24}", name) and not name.isupper()
        if like_a_key or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError('should name a variable, such as "LAB_KEY", never the key itself.')
    return names


def _among(kind: str, known: tuple[str, ...]) -> AfterValidator:
    def check(table: dict[str, Any]) -> dict[str, Any]:
        for key in table:
            if key not in known:
                hint = did_you_mean(key, known) or f" The {kind}s are: {', '.join(known)}."
                raise ValueError(f"unknown {kind} {key!r}.{hint}")
        return table

    return AfterValidator(check)


def _unbudgeted(extra: dict[str, Any], place: str) -> Iterator[str]:
    """A complaint for each field that would make a call cost more than its bound."""
    for key, value in extra.items():
        name = re.sub(r"[_-]", "", key).lower()
        if name in _REPLY_LENGTH:
            yield (
                f"{place}.{key} sets the length of a reply, which --budget must know. Remove it, "
                "and set max_tokens beside extra (token_parameter chooses the field's name)."
            )
        elif name in _REPLY_COUNT:
            yield f"{place}.{key} sets the number of replies, and only one is read. Remove it."
        elif name in _SAMPLING_TABLES and isinstance(value, dict):
            yield from _unbudgeted(value, f"{place}.{key}")


_AnyCase = BeforeValidator(lambda name: name.strip().lower() if isinstance(name, str) else name)
Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Roles = Annotated[dict[str, Names], _among("role", ROLES)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
Count = Annotated[int, Field(gt=0, strict=True)]


class LongPrompt(Frozen):
    """The prices of a whole call whose prompt has more than `above` tokens."""

    above: Count
    input_price: Dollars
    output_price: Dollars


class ModelSettings(Frozen):
    """What a model may set for itself, or an endpoint for all of its models."""

    family: str | None = None
    input_price: Dollars | None = None
    output_price: Dollars | None = None
    """US dollars for a million tokens."""
    long_prompt: LongPrompt | None = None
    max_tokens: Count | None = None
    structured: Structured | None = None
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    """More fields for each request's body, such as `temperature`."""

    @model_validator(mode="after")
    def _both_prices(self) -> "ModelSettings":
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("has one price only. Give both input_price and output_price.")
        return self


class Endpoint(ModelSettings):
    url: Annotated[str, AfterValidator(_base_url)]
    wire: Annotated[WireName, _AnyCase] = "openai"
    key_env: Annotated[Names, AfterValidator(_variables)] = ()
    key_optional: bool = False
    model: str | None = None
    tiers: Annotated[dict[str, str], _among("tier", TIERS)] = Field(default_factory=dict)
    concurrency: Count = 16
    timeout: Annotated[float, Field(gt=0, le=86_400, strict=True)] = 1200
    retries: Annotated[int, Field(ge=0, le=20, strict=True)] = 2
    token_parameter: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    stream_usage: bool = True
    """Whether the server takes `stream_options`."""
    stream_schema: bool = True
    """Whether the server can stream under a schema."""
    schema_bounds: bool = False
    """Whether it can enforce bounds on numbers and lengths, which small models tend to ignore."""

    @property
    def is_local(self) -> bool:
        return _is_local(self.url)


def _is_local(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class NamedCouncil(Frozen):
    members: Names
    synthesizer: str | None = None
    roles: Roles = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, value: object) -> object:
        return {"members": value} if isinstance(value, list | str) else value


class Config(Frozen):
    endpoints: dict[str, Endpoint] = Field(default_factory=dict)
    models: dict[str, ModelSettings] = Field(default_factory=dict)
    councils: dict[str, NamedCouncil] = Field(default_factory=dict)
    synthesizer: str | None = None
    roles: Roles = Field(default_factory=dict)

    @model_validator(mode="after")
    def _usable_names(self) -> "Config":
        for table, names in (("endpoints", self.endpoints), ("councils", self.councils)):
            for name in names:
                if name == "host" or not re.fullmatch(r"[^\s/,]+", name):
                    raise ValueError(
                        f"{table}: {name!r} cannot be a name. Choose one that is not 'host' and "
                        "has no space, slash or comma."
                    )
        for name in self.models:
            provider, _, model = name.partition("/")
            if provider not in self.endpoints or not model:
                raise ValueError(
                    f"models: {name!r} should be provider/model, with a known provider."
                    + did_you_mean(provider, self.endpoints)
                )
        return self

    @model_validator(mode="after")
    def _bounded_replies(self) -> "Config":
        """Not a rule of `ModelSettings`, which records hold: they must stay readable."""
        tables: dict[str, ModelSettings] = {
            f"endpoints.{n}": at for n, at in self.endpoints.items()
        }
        tables |= {f'models."{name}"': model for name, model in self.models.items()}
        faults = [f for at, one in tables.items() for f in _unbudgeted(one.extra, f"{at}.extra")]
        if faults:
            raise ValueError("\n".join(faults))
        return self


@cache
def catalog() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "catalog.toml").read_text(encoding="utf-8"))


def config_path(named: Pathish | None = None) -> Path | None:
    """The file that was named, or else the user's own if there is one."""
    if chosen := named or os.environ.get("TOURNAMENT_CONFIG"):
        return Path(os.path.expanduser(chosen))
    from platformdirs import user_config_path

    usual = user_config_path("tournament") / "config.toml"
    return usual if os.path.exists(usual) else None


def load_config(named: Pathish | None = None) -> Config:
    """The catalog with the user's config laid over it. Raises `InputError`."""
    path = config_path(named)
    data = read_toml(path) if path else {}
    for table in ("endpoints", "models"):
        own = data.get(table, {})
        if not isinstance(own, dict):
            raise InputError(f"{path}: {table} should be tables, such as [{table}.NAME].")
        built_in = catalog()[table]
        data[table] = built_in | {name: _over(built_in.get(name), own[name]) for name in own}
    return validate(Config, data, path)


def _over(built_in: dict[str, Any] | None, own: object) -> object:
    if built_in is None or not isinstance(own, dict):
        return own
    merged = built_in | own
    if "input_price" in own and "long_prompt" not in own:
        merged.pop("long_prompt", None)
    # A local server is free; the same software on another machine may not be.
    if "url" in own and not _is_local(str(own["url"])):
        for price in {"input_price", "output_price"} - own.keys():
            merged.pop(price, None)
    return merged
