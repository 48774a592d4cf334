"""A council's members, and all that is needed to call them."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from pydantic import Field

from gate.frozen import Frozen
from sandbox.files import omitted
from tournament.common.user_files import did_you_mean
from tournament.council.providers.config import (
    ROLES,
    TIERS,
    Config,
    Endpoint,
    ModelSettings,
    Structured,
    catalog,
    config_path,
    load_config,
)
from tournament.council.providers.families import family_of
from tournament.council.providers.keys import key_problem, read_key
from tournament.council.providers.trust import mark_trusted
from tournament.domain.calls import Member
from tournament.errors import InputError, ProviderError

MAX_MEMBERS = 64
DEFAULT_MAX_TOKENS = 8192


class ResolvedModel(ModelSettings):
    """One model's settings, with its endpoint's and the defaults filled in."""

    provider: str
    model: str
    max_tokens: int
    retry_tokens: int | None = omitted(None)
    """The limit for a second try after a truncated reply. None if the user chose `max_tokens`."""
    structured: Structured

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        long = self.long_prompt
        prices = long if long and input_tokens > long.above else self
        if prices.input_price is None or prices.output_price is None:
            return None
        return (input_tokens * prices.input_price + output_tokens * prices.output_price) / 1e6


class Roster(Frozen):
    """Self-contained, and free of secrets and paths, so that a record can hold it."""

    members: tuple[Member, ...]
    roles: dict[str, tuple[Member, ...]] = Field(default_factory=dict)
    seats: dict[str, ResolvedModel] = Field(default_factory=dict)
    endpoints: dict[str, Endpoint] = Field(default_factory=dict)
    keyless: tuple[str, ...] = ()
    """The ids of those whose key was not set when the roster was made."""
    catalog_date: str | None = None

    @property
    def is_host(self) -> bool:
        return any(member.id == "host" for member in self.members)

    @property
    def key_names(self) -> tuple[str, ...]:
        """Every variable that may hold a key, whether or not this council uses it."""
        own = [name for endpoint in self.endpoints.values() for name in endpoint.key_env]
        return tuple(dict.fromkeys([*own, *built_in_key_names()]))

    def for_role(self, role: str) -> tuple[Member, ...]:
        """Those who can fill `role`, so ordered that neighbours differ in family where they can."""
        if role not in ROLES:
            raise ValueError(f"Unknown role {role!r}. The roles are: {', '.join(ROLES)}.")
        # `judge` stands for both of the roles that took over its work.
        usual = self.roles.get("judge") if role in ("examiner", "referee") else None
        return _alternate(self.able(self.roles.get(role, usual or self.members)))

    def able(self, members: Sequence[Member]) -> Sequence[Member]:
        """Those with a key; or, if none has one, all, whose calls then say which key is missing."""
        return [member for member in members if member.id not in self.keyless] or members


def built_in_key_names() -> list[str]:
    return [name for endpoint in catalog()["endpoints"].values() for name in endpoint["key_env"]]


def default_providers(config: Config) -> list[str]:
    return [name for name, at in config.endpoints.items() if at.model and read_key(at.key_env)]


def load_roster(
    council: str | Sequence[str] | None,
    *,
    config: str | os.PathLike[str] | None = None,
    tiers: bool = False,
    synthesizer: str | None = None,
    max_tokens: int | None = None,
) -> Roster:
    """`council` is `host`, a name in the config, `provider/model,...`, or None for all with a key.

    A list stands for its items with commas between.
    Raises `InputError` for a wrong name or config, and `ProviderError` if there is no council.
    """
    settings = load_config(config)
    council = None if council is None else _as_typed(council)
    if council == "host":
        sizes = TIERS if tiers else (None,)
        return Roster(members=tuple(Member(id="host", family="host", tier=t) for t in sizes))

    source = "--council"
    roles = _roles(settings.roles, settings.synthesizer)
    if council is None:
        names = default_providers(settings)
        if not names:
            raise ProviderError(_no_council(settings))
    elif named := settings.councils.get(council):
        source = f"{config_path(config)}: councils.{council}"
        names = list(named.members)
        roles |= _roles(named.roles, named.synthesizer)
    else:
        names = [name.strip() for name in council.split(",") if name.strip()]

    ids = _ids(names, settings, source)
    sized = _with_tiers(ids, settings) if tiers else dict.fromkeys(ids)
    role_ids = {
        role: _ids(names, settings, f"{config_path(config)}: the role {role}")
        for role, names in roles.items()
    }
    if synthesizer is not None:
        role_ids["synthesizer"] = _ids([synthesizer], settings, "--synthesizer")
    everyone = [*sized, *(id for ids in role_ids.values() for id in ids)]
    seats = {id: resolve_model(id, settings, max_tokens) for id in everyone}
    endpoints = {seat.provider: settings.endpoints[seat.provider] for seat in seats.values()}
    mark_trusted(endpoints.values())

    def members(ids: Iterable[str]) -> tuple[Member, ...]:
        return tuple(Member(id=i, family=seats[i].family or i, tier=sized.get(i)) for i in ids)

    return Roster(
        members=members(sized),
        roles={role: members(ids) for role, ids in role_ids.items()},
        seats=seats,
        endpoints=endpoints,
        keyless=tuple(id for id, seat in seats.items() if key_problem(endpoints[seat.provider])),
        catalog_date=catalog()["date"],
    )


def _as_typed(council: object) -> str:
    names = [council] if isinstance(council, str) else council
    if isinstance(names, Iterable) and not isinstance(names, Mapping):
        names = list(names)
        if all(isinstance(name, str) for name in names):
            return ",".join(names).strip()
    raise InputError(
        f'council: should be a name, "provider/model,..." or a list of those, not {council!r:.60}.'
    )


def _roles(
    roles: dict[str, tuple[str, ...]], synthesizer: str | None
) -> dict[str, tuple[str, ...]]:
    return roles | ({"synthesizer": (synthesizer,)} if synthesizer else {})


def _ids(names: Sequence[str], config: Config, source: str) -> list[str]:
    if not names:
        raise InputError(f"{source} names no model. Give provider/model, with commas between.")
    if len(names) > MAX_MEMBERS:
        raise InputError(f"{source} names {len(names)} models. The limit is {MAX_MEMBERS}.")
    return list(dict.fromkeys(_id(name, config, source) for name in names))


def _id(name: str, config: Config, source: str) -> str:
    if not isinstance(name, str):
        raise InputError(f'{source} should be "provider/model", not {name!r:.60}.')
    # A local model's name may have a space in it, but then no provider's name follows.
    words = re.split(r"[\s;]+", re.sub(r"\s*/\s*", "/", name.strip()))
    if any(word.partition("/")[0] in config.endpoints for word in words[1:]):
        raise InputError(f"{source}: put a comma between models: {','.join(words)}")
    provider, slash, model = (part.strip() for part in name.partition("/"))
    if provider not in config.endpoints:
        if name == "host" or name in config.councils:
            raise InputError(f"{source}: {name!r} is a whole council. Name it alone.")
        known = [*config.endpoints, *([] if slash else [*config.councils, "host"])]
        hint = did_you_mean(provider, known) or (
            f" Write provider/model, with one of: {', '.join(config.endpoints)}; or add "
            "[endpoints.NAME] to the config (--config FILE)."
        )
        kind = "provider" if slash else "provider or council"
        raise InputError(f"{source}: there is no {kind} named {provider!r}.{hint}")
    chosen = model if slash else config.endpoints[provider].model
    if not chosen or not chosen.isprintable():
        raise InputError(f"{source}: {name!r} needs a model. Write {provider}/MODEL.")
    return f"{provider}/{chosen}"


def _with_tiers(ids: Sequence[str], config: Config) -> dict[str, str | None]:
    sized: dict[str, str | None] = {}
    for id in ids:
        provider = id.partition("/")[0]
        models = config.endpoints[provider].tiers
        sized |= {f"{provider}/{models[tier]}": tier for tier in TIERS if tier in models}
        sized.setdefault(id, None)
    if not any(sized.values()):
        raise InputError(
            f"--tiers: no sizes are known for {', '.join(ids)}. Add "
            'tiers = { large = "...", small = "..." } to the endpoint in the config.'
        )
    return sized


def resolve_model(id: str, config: Config, max_tokens: int | None = None) -> ResolvedModel:
    provider, _, model = id.partition("/")
    endpoint, own = config.endpoints[provider], config.models.get(id, ModelSettings())
    # Ollama's local server relays these to a paid service.
    relayed = model.endswith((":cloud", "-cloud"))
    priced = own if own.input_price is not None or relayed else endpoint
    chosen = max_tokens or own.max_tokens or endpoint.max_tokens
    usual = catalog()["max_tokens"].get(provider, DEFAULT_MAX_TOKENS)
    return ResolvedModel(
        provider=provider,
        model=model,
        family=own.family or endpoint.family or family_of(model),
        input_price=priced.input_price,
        output_price=priced.output_price,
        long_prompt=priced.long_prompt,
        max_tokens=chosen or usual,
        retry_tokens=None if chosen else 2 * usual,
        structured=own.structured or endpoint.structured or "schema",
        extra=endpoint.extra | own.extra,
    )


def _alternate(members: Sequence[Member]) -> tuple[Member, ...]:
    queues: dict[str, list[Member]] = {}
    for member in members:
        queues.setdefault(member.family, []).append(member)
    order: list[Member] = []
    while waiting := [queue for queue in queues.values() if queue]:
        others = [q for q in waiting if not order or q[0].family != order[-1].family] or waiting
        # One of each family comes first, unless that would leave the largest to sit together.
        largest = max(others, key=len)
        crowded = 2 * len(largest) > len(members) - len(order)
        families_so_far = [member.family for member in order]
        rarest = min(others, key=lambda queue: families_so_far.count(queue[0].family))
        order.append((largest if crowded else rarest).pop(0))
    return tuple(order)


def _no_council(config: Config) -> str:
    keys = [at.key_env[0] for at in config.endpoints.values() if at.model and at.key_env]
    ways = [
        f"Set a provider's key: {', '.join(keys)}.",
        "Use a local model: --council ollama/MODEL (or llamacpp/MODEL, vllm/MODEL).",
        "Use your own endpoint: [endpoints.NAME] in --config FILE, then --council NAME/MODEL.",
        "Let the agent that runs `tournament decide` answer, with no key: --council host.",
    ]
    if config.councils:
        ways.insert(0, f"Name one from your config: --council {' or '.join(config.councils)}.")
    return "\n  - ".join(["There is no council: no provider's key is set. To get one:", *ways])
