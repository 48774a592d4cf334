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
def _template(name: str) -> tuple[Template, str]:
    text = (Path(__file__).parent / "prompts" / f"{name}.txt").read_text(encoding="utf-8")
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    return Template(text.removesuffix("\n")), f"{name}@{digest}"


def render(name: str, /, **values: object) -> Prompt:
    template, version = _template(name)
    return Prompt(template.substitute(values), version)
