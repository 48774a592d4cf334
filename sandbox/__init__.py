"""Runs untrusted code: one check on one program, in a Docker container or in namespaces."""

from sandbox.jobs import (
    Command,
    Environment,
    EnvironmentRefused,
    File,
    Job,
    Kind,
    Limits,
    Measure,
    Outcome,
    Program,
    Sandbox,
    SandboxError,
    Script,
)
from sandbox.opening import open_sandbox

__all__ = [
    "Command",
    "Environment",
    "EnvironmentRefused",
    "File",
    "Job",
    "Kind",
    "Limits",
    "Measure",
    "Outcome",
    "Program",
    "Sandbox",
    "SandboxError",
    "Script",
    "open_sandbox",
]
