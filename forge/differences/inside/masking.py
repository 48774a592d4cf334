"""Takes out of an outcome what belongs to one run: addresses, the time, and temporary names."""

from __future__ import annotations

import calendar
import os
import re
import time
from typing import Any

TEMP = os.environ.get("OBSERVING_SCRATCH", "/tmp/observed")

_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]{9,16}\b|(?<= id=')\d{12,}(?='>)")
_TEMPORARY = re.compile(re.escape(TEMP) + r"""/\d+(/[^/\s'"]*[a-z0-9_]{8})?""")
_LINE = re.compile(r"""(?<=\.py", line )\d+""")
_MOMENT = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)[T ](\d\d):(\d\d):(\d\d)(?:[.,]\d+)?"
    r"|(?<=datetime\()(\d{4}), (\d+), (\d+), (\d+), (\d+)(?:, (\d+))?(?:, \d+)?"
)
_EPOCH = re.compile(r"(?<![\d.])(\d{10})(?:\.\d+|\d{3}|\d{6}|\d{9})?(?!\d)")
_UNKNOWN_DAY = (0, 0, -1)
_BEGAN = time.time()
_YEAR, _ERA = str(time.gmtime(_BEGAN).tm_year)[:3], str(int(_BEGAN))[:3]
# Most outcomes hold none of these, and one search is far quicker than five replacements.
_SUSPECT = re.compile(rf" at 0x| id='|{re.escape(TEMP)}|, line |{_YEAR}\d[-,]|{_ERA}\d{{7}}").search


def masked(text: str, given: object = "") -> str:
    """An address that was `given` in the input is a value, as is any time but the present."""
    if not _SUSPECT(text):
        return text
    text = _ADDRESS.sub(lambda m: m[0] if m[0] in str(given) else "...", text)
    text = _TEMPORARY.sub(lambda m: "/tmp/<temporary>" if m[1] else "/tmp", text)
    text = _MOMENT.sub(_moment, _LINE.sub("...", text))
    return _EPOCH.sub(lambda m: "<now>" if _is_now(int(m[1])) else m[0], text)


def _moment(match: re.Match[str]) -> str:
    groups = match.groups()
    parts: Any = tuple(int(part or 0) for part in (groups[:6] if groups[0] else groups[6:]))
    try:
        moments = (calendar.timegm(parts), time.mktime(parts + _UNKNOWN_DAY))
    except (ValueError, OverflowError):
        return match[0]
    return "<now>" if any(map(_is_now, moments)) else match[0]


def _is_now(moment: float) -> bool:
    return _BEGAN - 1 <= moment <= time.time() + 1
