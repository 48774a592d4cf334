# The public names. `__init__.py` reads this list, and imports each on first use.
from .ask.council import Council as Council
from .ask.council import Member as Member
from .ask.results import Conflict as Conflict
from .ask.results import CouncilResult as CouncilResult
from .ask.results import CouncilVerdict as CouncilVerdict
from .ask.results import MemberAnswer as MemberAnswer
from .ask.results import Position as Position
from .ask.results import Readiness as Readiness
from .ask.results import Round as Round
from .ask.results import StreamEvent as StreamEvent
from .ask.results import Vote as Vote
from .budget import Plan as Plan
from .providers.status import ProviderStatus as ProviderStatus
from .providers.status import Setup as Setup
from .providers.status import check_setup as check_setup
from .receipts import Manifest as Manifest
from .receipts import Receipt as Receipt
