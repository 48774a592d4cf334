"""Starting its workers is most of what a small decision costs, so tests hand theirs on."""

import threading

from sandbox.environments import leases
from sandbox.pool import Pool
from sandbox.worker import Worker

TREES = str(leases.cache())
"""As it is before any test moves the cache."""

_MOST = 12
_spare: list[Worker] = []
_lock = threading.Lock()


class WarmPool(Pool):
    """A real pool, whose idle local workers serve the next one. A cell leaves nothing on them."""

    def _take(self, shape, fresh):
        with _lock, self._lock:
            for worker in _spare:
                if worker.shape == shape and not fresh:
                    _spare.remove(worker)
                    self._live.add(worker)
                    return worker
        return super()._take(shape, fresh)

    def close(self):
        with _lock, self._lock:
            # A test may replace its own data or cache, which a worker would still have mounted.
            kept = [w for w in self._idle if w.shape.root.startswith(TREES) and not w.shape.data]
            self._idle = [worker for worker in self._idle if worker not in kept]
            self._live -= set(kept)
            _spare.extend(kept)
        super().close()
        close_spares(keep=_MOST)


def close_spares(keep=0):
    with _lock:
        while len(_spare) > keep:
            _spare.pop(0).close()
