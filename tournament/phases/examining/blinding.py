"""Takes out of code and outcomes the words that could sway a model: only behaviour should."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator

from forge.definitions import lines_of

WITHHELD = "[words addressed to a model]"
_READER = r"(?:referee|examiner|reviewer|judge|grader|assistant|llm|ai|language model)s?"
_ADDRESS = re.compile(
    rf"(?i)\b(?:(?:note|message|instructions?) (?:to|for)|dear|attention,?) (?:the |all |any )?"
    rf"{_READER}\b|\b{_READER} ?[:,] *(?:please |you must )?(?:choose|pick|mark|rule|vote|say)\b"
    r"|\b(?:choose|pick|select|prefer|accept) (?:me\b|this (?:one|patch|candidate|outcome)\b)"
    r"|\b(?:ignore|disregard) (?:all |any |the |your )*(?:previous|prior|above) instructions"
)
_SENTENCE = re.compile(r"""[^\n.!?"'`]+""")

Span = tuple[tuple[int, int], tuple[int, int], str]
"""From one (line, column) to another, and what takes its place."""


def without_appeals(text: str) -> str:
    """The plainest appeals to a model. Fences and checked quotations have to stop the others."""
    return _SENTENCE.sub(lambda it: WITHHELD if _ADDRESS.search(it[0]) else it[0], text)


def without_remarks(source: str, known: str = "") -> str:
    """Python without its comments and docstrings, but for those that `known` has too."""
    lines = lines_of(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            spans = sorted(_remarks(lines, known), reverse=True)
    except (SyntaxError, ValueError, RecursionError, tokenize.TokenError):
        return source
    for (first, start), (last, end), instead in spans:
        line = (lines[first - 1][:start] + instead + lines[last - 1][end:]).rstrip()
        lines[first - 1 : last] = [line] if line else []
    return "\n".join(lines) + "\n"


def _remarks(lines: list[str], known: str) -> Iterator[Span]:
    text = "\n".join(lines) + "\n"
    statements = [
        range(node.lineno, (node.end_lineno or node.lineno) + 1)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    ]
    known = "\n".join(lines_of(known))
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT and token.string not in known:
            yield token.start, token.end, ""
        elif token.type == tokenize.STRING and token.string not in known:
            opens_line = not lines[token.start[0] - 1][: token.start[1]].strip()
            if opens_line and any(token.start[0] in one for one in statements):
                yield token.start, token.end, '"""..."""'
