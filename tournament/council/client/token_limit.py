"""One call's token limit: lowered if the provider refuses it, raised if the reply is cut off."""

import re

from tournament.council.providers.roster import ResolvedModel
from tournament.council.wires.errors import Failure

_FEWEST_TOKENS = 256
_MOST_REFUSALS = 3
_REFUSALS = (400, 402, 413, 416, 422, 429)
_NAMES_THE_LIMIT = re.compile(r"max_?(?:completion_?|output_?|new_?)?tokens", re.I)
_WRONG_NAME = re.compile(r"unsupported parameter|not supported|extra.(?:inputs|forbidden)", re.I)
# A rate limit that is merely used up says "Limit 8000, Used 5000, Requested 4000".
_PER_MINUTE = re.compile(r"tokens per min.*?Limit (\d{1,9}), Requested (\d{1,9})", re.I)
_CONTEXT = re.compile(r"context length is (\d{1,9}) tokens.*?requested (?:about )?(\d{1,9}) tok")
_NUMBER = re.compile(r"(?<![\w.-])(\d{1,9})(?![\w-])( \(exclusive\))?")


def exceeds_minute(failure: Failure) -> bool:
    """Whether the request alone asks for more tokens than the user's plan allows in a minute."""
    return failure.status in _REFUSALS and bool(_PER_MINUTE.search(str(failure)))


class TokenLimit:
    def __init__(self, model: str, settings: ResolvedModel, maxima: dict[str, int]) -> None:
        """`maxima` holds what providers have said that their models allow, for later calls."""
        self._model, self._settings, self._maxima = model, settings, maxima
        self.value = min(settings.max_tokens, maxima.get(model, settings.max_tokens))
        self._refusals = 0
        self._too_few = 0
        """The limit at which a reply was cut off."""

    def lower(self, failure: Failure) -> bool:
        """Whether `failure` refuses this limit, and a lower one is now worth trying."""
        if not _refuses_limit(failure) or self._refusals == _MOST_REFUSALS:
            return False
        self._refusals += 1
        text = str(failure)
        if total := _PER_MINUTE.search(text) or _CONTEXT.search(text):
            # Less a little, in case the provider's count of the prompt is an estimate.
            fitting = self.value - (int(total[2]) - int(total[1])) - 32
        elif "context" not in text and (maximum := _largest_below(self.value, text)):
            fitting = maximum
            if maximum >= _FEWEST_TOKENS:
                self._maxima[self._model] = maximum
        else:
            fitting = self.value // 2
        if not max(_FEWEST_TOKENS, self._too_few + 1) <= fitting < self.value:
            return False
        self.value = fitting
        return True

    def higher(self, failure: Failure, written: int | None) -> int | None:
        """The limit for a second try after `failure`, if more room could help."""
        # A reply that stops well short of our limit has met the server's context size instead.
        at_limit = failure.truncated and (written is None or written >= 0.9 * self.value)
        wanted = self._settings.retry_tokens
        if not at_limit or not wanted or self._too_few or self._refusals:
            return None
        wanted = min(wanted, self._maxima.get(self._model, wanted))
        return wanted if wanted > self.value else None

    def raise_to(self, value: int) -> None:
        self._too_few, self.value = self.value, value

    def advice(self, failure: Failure) -> str:
        """What the user can set, if `failure` is about the limit."""
        setting = f'max_tokens under [models."{self._model}"] in the config'
        if failure.truncated and self.value < self._settings.max_tokens:
            return (
                f" The provider allows only {self.value:,} tokens for it, whatever max_tokens is. "
                "Shorten the prompt, or use another model or plan."
            )
        if failure.truncated:
            return (
                f" The limit was {self.value:,}. Raise {setting} (for ask, --max-tokens), or the "
                "server's context size."
            )
        if _refuses_limit(failure):
            if self._too_few:
                return f" A reply was truncated at {self._too_few:,} tokens, and more are refused."
            return f" (Shorten the prompt, lower {setting}, or use another model or plan.)"
        if _NAMES_THE_LIMIT.search(str(failure)) and _WRONG_NAME.search(str(failure)):
            return " (The endpoint's token_parameter chooses that field's name.)"
        return ""


def _refuses_limit(failure: Failure) -> bool:
    text = str(failure)
    other_fault = failure.retry or _WRONG_NAME.search(text) or "must be greater than" in text
    named = _NAMES_THE_LIMIT.search(text) and not other_fault
    return failure.status in _REFUSALS and bool(
        named or _PER_MINUTE.search(text) or _CONTEXT.search(text)
    )


def _largest_below(limit: int, text: str) -> int | None:
    """Providers word it in many ways, but all name their maximum beside the limit refused."""
    words = text.partition(": ")[2]  # less our own "HTTP 400"
    numbers = [int(digits) - bool(exclusive) for digits, exclusive in _NUMBER.findall(words)]
    return max((number for number in numbers if 1 < number < limit), default=None)
