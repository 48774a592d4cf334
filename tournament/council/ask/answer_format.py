"""The format that an answer must have: a user's JSON Schema, or a ballot."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tournament.common.user_files import did_you_mean, read_json
from tournament.council.replies.structured import Unusable
from tournament.errors import InputError

MAX_SCHEMA_BYTES = 2**18
_COMBINING = {"properties", "$ref", "anyOf", "oneOf", "allOf"}
_TYPE_NAMES = ("object", "array", "string", "number", "integer", "boolean", "null")


@dataclass(frozen=True)
class AnswerFormat:
    schema: dict[str, Any]
    convert: Callable[[Any], Any]
    """Returns the value, or raises `Unusable`."""


def vote_format(choices: Sequence[str]) -> AnswerFormat:
    by_folded = {choice.casefold(): choice for choice in choices}

    def convert(data: Any) -> dict[str, str]:
        written = data.get("choice") if isinstance(data, dict) else None
        choice = None if written is None else by_folded.get(str(written).strip().casefold())
        if choice is None:
            raise Unusable(f"`choice` must be one of {json.dumps(choices, ensure_ascii=False)}.")
        return {"choice": choice, "reason": str(data.get("reason") or "")}

    # The reason comes first so that the model reasons before it commits.
    properties = {"reason": {"type": "string"}, "choice": {"type": "string", "enum": list(choices)}}
    schema = {"title": "Ballot", "type": "object", "properties": properties}
    return AnswerFormat(schema | {"required": list(properties)}, convert)


def schema_format(given: Mapping[str, Any] | Path | str) -> AnswerFormat:
    """A JSON Schema, or the path of one. Raises `InputError` before any model is paid."""
    from jsonschema import Draft202012Validator, SchemaError, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry

    source = "schema" if isinstance(given, Mapping) else given
    schema = dict(given) if isinstance(given, Mapping) else read_json(Path(given))
    _check_outline(schema, source)
    kind = validators.validator_for(schema, default=Draft202012Validator)
    try:
        kind.check_schema(schema)
        _check_references(schema, source)
    except SchemaError as error:
        where = ".".join(map(str, error.absolute_path))
        hint = ""
        if where.endswith("type") and isinstance(error.instance, str):
            hint = did_you_mean(error.instance, _TYPE_NAMES)
        raise InputError(
            f"{source}: {where}: not valid JSON Schema: {error.message[:200]}."
            + (hint or " Correct it and run again.")
        ) from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply. Flatten it.") from None
    # An empty registry, because the default one would fetch a remote `$ref`.
    validator = kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)

    def convert(data: Any) -> Any:
        if isinstance(data, list) and "type" not in schema and "properties" in schema:
            raise Unusable("The reply should be an object, not an array.")
        errors = [best_match([error]) for error in validator.iter_errors(data)][:10]
        if errors:
            raise Unusable("; ".join(f"{e.json_path}: {e.message[:300]}" for e in errors))
        return data

    return AnswerFormat(schema, convert)


def _check_outline(schema: Any, source: object) -> None:
    example = '{"type": "object", "properties": {...}}'
    kind = schema.get("type") if isinstance(schema, dict) else None
    kinds = kind if isinstance(kind, list) else [kind]
    implied = isinstance(schema, dict) and kind is None and schema.keys() & _COMBINING
    if not ("object" in kinds or "array" in kinds or implied):
        cause = "It has no type." if kind is None else f"Its type is {kind!r}."
        raise InputError(
            f"{source} should be the JSON Schema of an object or array: {example}. {cause}"
        )
    if not isinstance(schema.get("$schema", ""), str):
        raise InputError(f"{source}: $schema should be the address of a draft. Leave it out.")
    try:
        size = len(json.dumps(schema, allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError) as error:
        cause = "it has NaN or Infinity" if "float values" in str(error) else str(error)
        raise InputError(f"{source} is not plain JSON: {cause}. Correct it.") from None
    if size > MAX_SCHEMA_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_SCHEMA_BYTES // 1024} KiB. Cut it.")


def _check_references(schema: dict[str, Any], source: object) -> None:
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    def references(resource: Resource[Any], resolver: Any) -> Iterator[tuple[str, Any]]:
        resolver = resolver.in_subresource(resource)
        if isinstance(resource.contents, dict):
            for key in resource.contents.keys() & {"$ref", "$dynamicRef"}:
                yield str(resource.contents[key]), resolver
        for part in resource.subresources():
            yield from references(part, resolver)

    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    for reference, resolver in references(root, Registry().resolver_with_root(root)):
        try:
            resolver.lookup(reference)
        except (Unresolvable, ValueError, TypeError):
            local = reference.startswith("#")
            remedy = "Correct it." if local else "Nothing is fetched: copy it in, under $defs."
            raise InputError(
                f"{source}: $ref {reference!r} is not in this file. {remedy}"
            ) from None
