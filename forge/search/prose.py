"""Inputs whose strings look like text that people write, which random characters never do."""

import ast
from collections.abc import Iterator, Sequence
from random import Random

from forge.search.plan import Arguments
from forge.search.written import is_literal

_WORDS = ("a", "the", "well", "known", "fact", "New", "York", "HTTP", "don't", "42", "3.14")
_JOINS = (*"      ---/_\n", ", ", ". ", " -- ", ": ", ' "', '" ')


def prose(starts: Sequence[Arguments], chance: Random, count: int) -> Iterator[Arguments]:
    """Integers beside the text are small, or near its length."""
    for _ in range(count):
        start = chance.choice(starts)
        kinds = {name: type(ast.literal_eval(v)) for name, v in start.items() if is_literal(v)}
        if names := [name for name in kinds if kinds[name] is str]:
            pairs = range(chance.randint(1, 8))
            text = "".join(chance.choice(_WORDS) + chance.choice(_JOINS) for _ in pairs)
            text += chance.choice(_WORDS)
            sizes = [*range(1, 13), *range(len(text) - 2, len(text) + 2)]
            numbers = {name: repr(chance.choice(sizes)) for name in kinds if kinds[name] is int}
            yield start | numbers | {chance.choice(names): repr(text)}
