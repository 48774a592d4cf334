"""Passing on a reply's text while it arrives, with no reasoning and no key in it."""

import asyncio
import re
from collections.abc import Callable

from tournament.common.user_files import encodable
from tournament.council.providers.keys import safe_to_show
from tournament.council.replies.extraction import answer_so_far
from tournament.council.wires.base import Received
from tournament.domain.calls import Call

Listener = Callable[[Call, str | None], None]
"""Is given each new piece of a streamed call's text. None voids that call's text so far."""

_REFRESH_SECONDS = 0.03


class LiveText:
    def __init__(self, call: Call, listener: Listener | None, key_names: tuple[str, ...]) -> None:
        self._call, self._key_names = call, key_names
        self.listener = listener if call.stream else None
        self._shown = ""
        self._refresh: asyncio.TimerHandle | None = None

    def grew(self, received: Received) -> None:
        # A refresh reads the whole text, so one for each token would take quadratic time.
        if self.listener and self._refresh is None:
            loop = asyncio.get_running_loop()
            self._refresh = loop.call_later(_REFRESH_SECONDS, self.catch_up, received)

    def catch_up(self, received: Received) -> None:
        if self._refresh:
            self._refresh.cancel()
            self._refresh = None
            text = safe_to_show(answer_so_far(received.text), self._key_names)
            # Half of a surrogate pair waits for the other.
            self.show(encodable(re.sub(r"[\ud800-\udbff]\Z", "", text.rstrip())))

    def show(self, text: str) -> None:
        if self.listener is None:
            return
        if not text.startswith(self._shown):
            self.listener(self._call, None)
            self._shown = ""
        if piece := text[len(self._shown) :]:
            self.listener(self._call, piece)
        self._shown = text
