"""Progress as bare lines on stderr, for commands that have no phases to show."""

import sys
from typing import TYPE_CHECKING

from tournament.common.safe_text import plain

if TYPE_CHECKING:
    from tournament.domain.options import Progress


def tell(progress: "Progress") -> None:
    if progress.message:
        print(plain(progress.message), file=sys.stderr)
