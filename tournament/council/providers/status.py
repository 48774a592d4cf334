"""Who could be called. It reads the config and the environment, and contacts no one."""

from pathlib import Path
from typing import Literal

from gate.frozen import Frozen
from tournament.council.providers.config import Config, catalog, config_path, load_config
from tournament.council.providers.keys import key_problem, read_key
from tournament.council.providers.roster import default_providers, load_roster, resolve_model
from tournament.council.providers.routes import route_problem
from tournament.errors import InputError


class ProviderStatus(Frozen):
    name: str
    state: Literal["ready", "no key", "bad key", "no key needed"]
    """`ready` means that the key is set, not that the provider has accepted it."""
    remedy: str | None
    key_env: tuple[str, ...]
    url: str
    wire: str
    model: str | None
    """The one that the provider's bare name stands for. The rest is about this model."""
    family: str | None = None
    input_price: float | None = None
    output_price: float | None = None


class Setup(Frozen):
    config: str | None
    catalog_date: str
    providers: tuple[ProviderStatus, ...]
    default_council: tuple[str, ...]
    councils: dict[str, tuple[str, ...]]
    problems: tuple[str, ...]
    """What is set up wrongly, each with its remedy. A provider without a key is no problem."""


def check_setup(config: Path | str | None = None) -> Setup:
    """Raises `InputError` if the config cannot be read."""
    path = config_path(config)
    settings = load_config(path)
    providers = tuple(_status(name, settings) for name in settings.endpoints)
    problems = [p.remedy for p in providers if p.state == "bad key" and p.remedy]
    usable = [p.name for p in providers if p.state in ("ready", "no key needed")]
    problems += filter(None, (route_problem(settings.endpoints[name]) for name in usable))
    councils = {}
    # Any provider will do for finding a wrong name among the roles that all councils share.
    for name in (*settings.councils, "openai"):
        try:
            roster = load_roster(name, config=path)
        except InputError as error:
            problems.append(str(error))
            continue
        if name in settings.councils:
            councils[name] = tuple(member.id for member in roster.members)
    default = [f"{name}/{settings.endpoints[name].model}" for name in default_providers(settings)]
    return Setup(
        config=str(path) if path else None,
        catalog_date=catalog()["date"],
        providers=providers,
        default_council=tuple(default),
        councils=councils,
        problems=tuple(dict.fromkeys(problems)),
    )


def _status(name: str, config: Config) -> ProviderStatus:
    endpoint = config.endpoints[name]
    problem = key_problem(endpoint)
    if read_key(endpoint.key_env):
        state = "bad key" if problem else "ready"
    else:
        state = "no key" if problem else "no key needed"
    fields = endpoint.model_dump(include={"key_env", "url", "wire", "model"})
    if endpoint.model:
        seat = resolve_model(f"{name}/{endpoint.model}", config)
        fields |= seat.model_dump(include={"family", "input_price", "output_price"})
    return ProviderStatus.model_validate(fields | {"name": name, "state": state, "remedy": problem})
