"""Text from users, models and candidates, made inert in each format."""

import re

from markupsafe import Markup

from tournament.common.safe_text import plain

_BREAKS = re.compile(r"([ |`\\]+)")
# GitHub finds mentions, references, links, emoji and maths after it has undone backslashes.
# Only a code span stops it.
_LIVE = re.compile(r"@|://|www\.|#\d|gh-\d|\$|:[\w+-]{1,40}:|\b[0-9a-f]{40}\b", re.IGNORECASE)
_SYNTAX = re.compile(r"[\\`*\[\]<>&~|#]|(?<![^\W_])_|_(?![^\W_])")
_OPENER = re.compile(r"^([-+=])|^(\d+)([.)])(?= |$)")


def printable(text: str) -> str:
    """Less all that a terminal would obey, or that XML cannot hold."""
    return plain(text).replace("\ufffe", "").replace("\uffff", "")


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def for_markup(value: object) -> object:
    """HTML and XML: autoescape does the rest."""
    return value if isinstance(value, Markup) else printable(str(value))


def for_markdown(value: object) -> Markup:
    """One line that shows as it was typed, in a paragraph, a heading, a list or a table."""
    if isinstance(value, Markup):
        return value
    words = _BREAKS.split(" ".join(printable(str(value)).split()))
    line = "".join(f"`{w}`" if _LIVE.search(w) else _SYNTAX.sub(r"\\\g<0>", w) for w in words)
    return Markup(_OPENER.sub(lambda found: f"{found[2] or ''}\\{found[1] or found[3]}", line))


def fenced(text: str, language: str = "text") -> Markup:
    """A Markdown code block that nothing inside it can close."""
    text = printable(text).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return Markup(f"{fence}{language}\n{text}\n{fence}")


def in_list(block: Markup) -> Markup:
    """Every line is indented: one that was not would end the item, and the block with it."""
    return Markup("\n".join(f"  {line}" for line in str(block).split("\n")))
