"""What a test runner said of each test."""

import base64
import bz2
import json
from functools import lru_cache
from typing import Any

from pydantic import SerializerFunctionWrapHandler, model_serializer, model_validator

from sandbox.files import JobData, omitted

EXPECTED_FAILURE = "expected to fail"
UNEXPECTED_PASS = "expected to fail, but passed"

_LARGEST_PLAIN = 2**12
_LARGEST_UNPACKED = 2**28


class SuiteReport(JobData):
    """Tests are named `path::Class::test[case]`. A large report is compressed in JSON."""

    passed: tuple[str, ...] = ()
    failed: dict[str, str] = {}
    """The message, by test. A file or class stands for its tests if it could not be loaded."""
    skipped: tuple[str, ...] = ()
    """Also those that were deselected, or are expected to fail."""
    reasons: dict[str, str] = omitted({})
    """Why a test is among the skipped, where the runner said."""
    explained: dict[str, str] = omitted({})
    """By failed test, its failing line, and the values there if the message lacks them."""
    stopped_in: str = omitted("")
    """The test during which the run ended, if it was cut short."""

    @model_serializer(mode="wrap")
    def _write(self, plain: SerializerFunctionWrapHandler) -> Any:
        fields = plain(self)
        text = json.dumps(fields, separators=(",", ":"))
        return fields if len(text) <= _LARGEST_PLAIN else {"bz2": _pack(text)}

    @model_validator(mode="before")
    @classmethod
    def _read(cls, value: Any) -> Any:
        if isinstance(value, dict) and isinstance(value.get("bz2"), str):
            return json.loads(_unpack(value["bz2"]))
        return value


# Repeats mostly give the same report, hence the caches.
@lru_cache(maxsize=8)
def _pack(text: str) -> str:
    return base64.b64encode(bz2.compress(text.encode())).decode()


@lru_cache(maxsize=8)
def _unpack(packed: str) -> bytes:
    try:
        return bz2.BZ2Decompressor().decompress(base64.b64decode(packed), _LARGEST_UNPACKED)
    except OSError as error:
        raise ValueError("the list of tests is damaged") from error
