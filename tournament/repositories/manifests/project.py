"""What a project's manifests come to."""

from dataclasses import dataclass

from sandbox import Environment


@dataclass(frozen=True)
class Project:
    environment: Environment
    setup: str | None = None
    """The shell command that builds a candidate and makes it importable, with no network."""
    notes: tuple[str, ...] = ()
    """What the user should know of how the manifests were read."""
