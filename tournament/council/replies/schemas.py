"""The part of JSON Schema that every provider's strict mode takes.

What is dropped here (bounds, patterns, formats) still reaches the model in the prompt, and is
checked on the reply.
"""

from typing import Any

_MAX_NODES = 2000
_UNSUPPORTED = ("allOf", "not", "if", "patternProperties", "prefixItems", "dependentSchemas")
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


class _NotPortable(Exception):
    pass


def portable(schema: dict[str, Any], *, bounds: bool = False) -> dict[str, Any] | None:
    """`schema` inlined, closed and fully required; None if that would change what it means."""
    try:
        result = _Narrowing(schema, bounds).narrow(schema)
    except (_NotPortable, RecursionError, TypeError):  # the last from drafts older than 4
        return None
    return result if result.get("type") == "object" else None


class _Narrowing:
    def __init__(self, root: dict[str, Any], bounds: bool) -> None:
        self.root, self.bounds = root, bounds
        self.nodes = 0

    def narrow(self, node: Any) -> dict[str, Any]:
        self.nodes += 1
        node = resolve(node, self.root)
        if self.nodes > _MAX_NODES or any(key in node for key in _UNSUPPORTED):
            raise _NotPortable
        result = {"description": node["description"]} if "description" in node else {}
        kind = node.get("type", "object" if "properties" in node else None)
        if options := node.get("anyOf") or node.get("oneOf"):
            if kind:
                raise _NotPortable
            return result | {"anyOf": [self.narrow(option) for option in options]}
        if values := [node["const"]] if "const" in node else node.get("enum"):
            return result | _choice(values)
        if isinstance(kind, list):
            return result | {"anyOf": [self.narrow(node | {"type": one}) for one in kind]}
        if kind == "object":
            return result | self._closed(node)
        if self.bounds:
            result |= _bounds(node)
        if kind == "array":
            return result | {"type": kind, "items": self.narrow(node.get("items"))}
        if kind is None:
            raise _NotPortable
        return result | {"type": kind}

    def _closed(self, node: dict[str, Any]) -> dict[str, Any]:
        declared, required = node.get("properties"), node.get("required", [])
        open_ended = node.get("additionalProperties", False) is not False
        if not declared or open_ended or not set(required) <= set(declared):
            raise _NotPortable
        properties = {}
        for name, part in declared.items():
            narrowed = self.narrow(part)
            # Strict modes have no optional keys, so null stands for leaving one out.
            if name not in required and "default" not in part:
                options = narrowed.get("anyOf", [narrowed])
                if not any(option.get("type") == "null" for option in options):
                    narrowed = {"anyOf": [*options, {"type": "null"}]}
            properties[name] = narrowed
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }


def _bounds(node: dict[str, Any]) -> dict[str, int]:
    # No maxLength, which would cut a sentence off; and no large count, which a grammar unrolls.
    whole = {key: value for key, value in node.items() if type(value) is int}
    counts = [key for key in ("minLength", "minItems", "maxItems") if whole.get(key, 999) <= 100]
    return {key: whole[key] for key in ("minimum", "maximum", *counts) if key in whole}


def _choice(values: list[Any]) -> dict[str, Any]:
    kinds = {_TYPES.get(type(value)) for value in values}
    if kinds == {"integer", "number"}:
        kinds = {"number"}
    if len(kinds) > 1 or None in kinds:
        raise _NotPortable
    return {"type": kinds.pop(), "enum": values}


def resolve(node: Any, root: dict[str, Any]) -> dict[str, Any]:
    """`node` with its local `$ref` followed; empty, which allows anything, where that fails."""
    for _ in range(32):
        if not isinstance(node, dict):
            break
        reference = node.get("$ref")
        if not isinstance(reference, str):
            return node
        target: Any = root if reference == "#" or reference.startswith("#/") else None
        for step in reference.split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            target = target.get(step) if isinstance(target, dict) else None
        if not isinstance(target, dict):
            break
        node = target | {key: value for key, value in node.items() if key != "$ref"}
    return {}


def without_absent(value: Any, schema: dict[str, Any], node: Any = None) -> Any:
    """`value` less the nulls that stand for an optional key left out."""
    node = resolve(schema if node is None else node, schema)
    for option in node.get("anyOf") or node.get("oneOf") or ():
        value = without_absent(value, schema, option)
    if isinstance(value, list) and "items" in node:
        return [without_absent(item, schema, node["items"]) for item in value]
    if isinstance(value, dict) and (declared := node.get("properties")):
        optional = declared.keys() - set(node.get("required", ()))
        return {
            key: without_absent(item, schema, declared.get(key, {}))
            for key, item in value.items()
            if item is not None or key not in optional
        }
    return value
