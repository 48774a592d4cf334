"""Prompts are the text files in `prompts/`. A prompt's version is the hash of its file."""

import hashlib
from functools import cache
from pathlib import Path
from string import Template
from typing import NamedTuple


class Prompt(NamedTuple):
    text: str
    version: str


@cache
def _template(name: str) -> str:
    return (Path(__file__).parent / "prompts" / f"{name}.txt").read_text(encoding="utf-8")


def render(name: str, /, **values: object) -> Prompt:
    template = _template(name)
    digest = hashlib.sha256(template.encode()).hexdigest()[:8]
    return Prompt(Template(template.removesuffix("\n")).substitute(values), f"{name}@{digest}")
