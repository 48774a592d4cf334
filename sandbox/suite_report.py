"""What a test runner said of each test."""

from sandbox.files import JobData


class SuiteReport(JobData):
    passed: tuple[str, ...] = ()
    failed: dict[str, str] = {}
    """The message, by test."""
    skipped: tuple[str, ...] = ()
