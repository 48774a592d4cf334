"""Telling an outage, which stops a session, from a ballot that nobody could read."""

from collections.abc import Sequence

from tournament.errors import ProviderError
from tournament.votes.counting.ballots import RuledVote
from tournament.votes.sessions.vote_log import VoteLog

_LEAST_PATIENCE = 16
_MAX_CAUSES = 10


class Outage:
    """A ruling is final, so one made with no reader waits until some reader is seen to be up.

    Otherwise a wrong key would turn every ballot into its parse, with no way to try again.
    """

    def __init__(self, log: VoteLog, width: int) -> None:
        # Failures come back sooner than answers, so one wave of them proves nothing.
        self._log, self._patience = log, max(_LEAST_PATIENCE, 2 * width)
        self._held: list[Sequence[RuledVote]] = []

    def hold(self, ruled_votes: Sequence[RuledVote]) -> None:
        self._held.append(ruled_votes)
        if len(self._held) >= self._patience:
            self.stop()

    def release(self) -> None:
        """Readers are up, so what was held falls back on its parse."""
        while self._held:
            self._log.rule(self._held.pop(0))

    def stop(self) -> None:
        if self._held:
            raise ProviderError(self._reason())

    def record_halt(self) -> None:
        """Once no call is in flight, so that a resumed session makes every failed one again."""
        if self._held:
            self._log.halt(self._reason())

    def _reason(self) -> str:
        causes = {one.reason for batch in self._held for one in batch[0].readings.values()}
        head = "No reader could be reached, so there is no result:"
        return "\n  ".join([head, *sorted(causes)[:_MAX_CAUSES]])
