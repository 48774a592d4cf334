"""The decision file's JSON Schema, made from the model that reads the file."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from tournament.decision.file import BaseTable, ControlTable, DecisionFile


class _ForToml(GenerateJsonSchema):
    """TOML has no null: a key is left out instead."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if isinstance(schema.get("default"), int | float):
            return super().default_schema(schema)
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema() -> dict[str, Any]:
    """It knows each key's type and range. Rules between keys are left to `check`."""
    root = DecisionFile.model_json_schema(schema_generator=_ForToml)
    tables = root["$defs"]
    hints = tomllib.loads(Path(__file__).with_name("hints.toml").read_text(encoding="utf-8"))
    for table in (root, *tables.values()):
        table.pop("description", None)
        for key, entry in table.get("properties", {}).items():
            if key in hints:
                entry["description"] = hints[key]
    for name in (BaseTable.__name__, ControlTable.__name__):
        tables[name] = {"anyOf": [{"type": "string"}, tables[name]]}
    return {"$schema": _ForToml.schema_dialect, **root, "title": "tournament decision file"}
