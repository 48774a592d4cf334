"""What the proxy says when it is the proxy, and not the candidate, that cannot do something."""

MARK = "a limit of the proxy"
REMEDY = "If the candidates can be trusted not to cheat, `--trusted` runs the check with no proxy."
HANDLE_MODULE = "through_the_proxy"
"""The module that a handle's class claims, by which a library's complaint about one is known."""


def refusal(what: str) -> str:
    return f"{what} ({MARK})"


def advice(detail: str) -> str:
    """A last line for a failure whose detail shows that the proxy was in the way."""
    if MARK in detail:
        return REMEDY
    if HANDLE_MODULE in detail:
        return f"A handle stood in for the real object ({MARK}). {REMEDY}"
    return ""
