"""A question and its options, checked before any call."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import Any, TypedDict, cast, get_args

from tournament.common.user_files import did_you_mean
from tournament.council.ask.answer_format import AnswerFormat, schema_format, vote_format
from tournament.council.ask.results import Mode
from tournament.council.providers.keys import redact
from tournament.council.providers.roster import Roster
from tournament.domain.calls import Member
from tournament.errors import InputError

MODES: tuple[str, ...] = get_args(Mode)
ELITE_QUORUM = 3
MAX_QUESTION_BYTES = 4 * 2**20
MAX_ROUNDS = 10
MAX_CHOICES = 100


class AskOptions(TypedDict, total=False):
    mode: str
    """`synthesize` unless given."""
    schema: Mapping[str, Any] | Path | str | None
    """A JSON Schema, or its path, that each member's answer must fit."""
    choices: Sequence[str] | None
    """For `vote`."""
    rounds: int | None
    """For `debate`, the first included; 2 unless given."""
    proposer: str | None
    """For `adversarial`: a member's id; the first member unless given."""


_TYPES: dict[str, tuple[type | UnionType, str]] = {
    "mode": (str, "a string"),
    "schema": (Mapping | str | os.PathLike, "a JSON Schema as a dict, or its path"),
    "choices": (Collection, "a list of strings"),
    "rounds": (int, "a whole number"),
    "proposer": (str, "a member's id"),
}


@dataclass(frozen=True)
class Question:
    text: str
    mode: Mode
    answer_format: AnswerFormat | None
    choices: tuple[str, ...]
    rounds: int
    proposers: tuple[Member, ...]
    """Each is asked only if those before have failed."""


def check_question(
    question: str, roster: Roster, options: AskOptions, *, stream: bool = False
) -> Question:
    """Raises `InputError`."""
    for name in options.keys() - AskOptions.__annotations__.keys():
        raise TypeError(f"Unknown option {name!r}.{did_you_mean(name, AskOptions.__annotations__)}")
    _check_types(question, options)
    mode = options.get("mode")
    mode = "synthesize" if mode is None else mode
    if mode not in MODES:
        hint = did_you_mean(mode, MODES) or f" The modes are: {', '.join(MODES)}."
        raise InputError(f"--mode: there is no mode {mode!r}.{hint}")
    for name, home in (("choices", "vote"), ("rounds", "debate"), ("proposer", "adversarial")):
        if options.get(name) is not None and mode != home:
            raise InputError(f"--{name} belongs to another mode. Add --mode {home}.")
    if stream and mode not in ("synthesize", "raw"):
        raise InputError(f"--stream works in synthesize and raw, not {mode}. Leave it out.")
    fewest = {"debate": 2, "adversarial": 2, "elite": ELITE_QUORUM}.get(mode, 1)
    if len(roster.members) < fewest:
        raise InputError(
            f"--mode {mode} needs {fewest} different models, and this council has "
            f"{len(roster.members)}. Name more with --council, or add --tiers."
        )
    rounds = options.get("rounds")
    if rounds is not None and not 1 <= rounds <= MAX_ROUNDS:
        raise InputError(f"--rounds should be from 1 to {MAX_ROUNDS}, not {rounds}.")

    schema = options.get("schema")
    if mode == "vote" and schema is not None:
        raise InputError("A vote's answer is one of --choices. Leave out --schema.")
    choices = _choices(options.get("choices") or ()) if mode == "vote" else ()
    text = redact(_question(question), roster.key_names)
    answer_format = None if schema is None else schema_format(schema)
    return Question(
        text=text,
        mode=cast(Mode, mode),
        answer_format=vote_format(choices) if choices else answer_format,
        choices=choices,
        rounds=rounds or 2,
        proposers=_proposers(options.get("proposer"), roster),
    )


def _check_types(question: object, options: Mapping[str, object]) -> None:
    if not isinstance(question, str):
        raise InputError(f"The question should be a string, not {question!r:.60}.")
    for name, value in options.items():
        kind, wanted = _TYPES[name]
        valid = isinstance(value, kind) and not isinstance(value, bool)
        if name == "choices" and isinstance(value, Collection):
            valid = all(isinstance(choice, str) for choice in value)
        if value is not None and not valid:
            raise InputError(f"{name}: should be {wanted}, not {value!r:.60}.")


def _question(text: str) -> str:
    if not text.strip():
        raise InputError("The question is empty. Give it in quotes, or give - and pipe it in.")
    if len(_utf8(text, "The question")) > MAX_QUESTION_BYTES:
        raise InputError(
            f"The question is over the limit of {MAX_QUESTION_BYTES // 2**20} MiB. Shorten it."
        )
    return text.strip()


def _utf8(text: str, what: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} is not UTF-8. Convert it, or set a UTF-8 locale.") from None


def _choices(given: Sequence[str]) -> tuple[str, ...]:
    parts = given.split(",") if isinstance(given, str) else given
    choices = tuple(part.strip() for part in parts if part.strip())
    _utf8("".join(choices), "A choice")
    if not 2 <= len(choices) <= MAX_CHOICES:
        raise InputError(f'A vote needs 2 to {MAX_CHOICES} choices, such as --choices "yes,no".')
    folded = [choice.casefold() for choice in choices]
    for choice in choices:
        if folded.count(choice.casefold()) > 1:
            raise InputError(f"--choices has {choice!r} twice. Keep one.")
    return choices


def _proposers(name: str | None, roster: Roster) -> tuple[Member, ...]:
    if name is None:
        return tuple(roster.able(roster.members))
    for member in roster.members:
        if member.id == name or member.id.startswith(f"{name}/"):
            return (member,)
    ids = ", ".join(member.id for member in roster.members)
    raise InputError(f"--proposer: {name!r} is not on this council. Choose from: {ids}.")
