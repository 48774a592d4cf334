"""`tournament doctor`."""

import json

from typer import Exit

import tournament
from tournament.cli import flags
from tournament.common.safe_text import plain


def doctor(config: flags.Config = None, as_json: flags.Json = False) -> None:
    """Check the sandbox, the config and the keys, and give remedies."""
    findings = tournament.doctor(config)
    if as_json:
        print(json.dumps({"findings": [finding.model_dump() for finding in findings]}, indent=2))
    else:
        for finding in findings:
            detail = plain(finding.detail).replace("\n", "\n" + " " * 17)
            print(f"{finding.state:8} {finding.subject:7} {detail}")
    if problems := {finding.subject for finding in findings if finding.state == "problem"}:
        raise Exit(3 if "docker" in problems else 2)
