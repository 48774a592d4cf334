"""The commands for writing a decision file: init, check and schema."""

import json
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from tournament.cli import flags
from tournament.common.safe_text import plain
from tournament.terminal.messages import tell


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write it.")] = Path(),
) -> None:
    """Write a small working decision to start from. Nothing is overwritten."""
    from tournament.authoring import scaffold

    lines = [f"Wrote {path}" for path in scaffold.init(folder)]
    print(plain("\n".join([*lines, f"Next: tournament decide {shlex.quote(str(folder))}"])))


def check(
    path: Annotated[
        Path, Argument(metavar="PATH", help="A decision file, or a folder with a decision.toml.")
    ] = Path(),
    criterion: Annotated[str | None, Option(metavar="ID", help="Only this criterion.")] = None,
    candidate: Annotated[
        str | None, Option(metavar="ID", help="Run it instead of the controls, with its output.")
    ] = None,
    sandbox: flags.Sandbox = flags.SandboxChoice.auto,
    cache: Annotated[bool, Option(help="Reuse the results of unchanged controls.")] = True,
    trusted: flags.Trusted = False,
    as_json: flags.Json = False,
) -> None:
    """Validate a decision file and run only its controls, or try one candidate."""
    from tournament.authoring import checkup, display

    found = checkup.check(
        path,
        criterion=criterion,
        candidate=candidate,
        sandbox=sandbox.value,
        cache=cache,
        trusted=trusted,
        progress=tell,
    )
    if as_json:
        print(json.dumps({"ok": found.ok, **found.model_dump(mode="json")}, indent=2))
    else:
        print(display.describe(found))
    raise Exit(found.exit_code)


def schema() -> None:
    """Print the decision file's JSON Schema, for editors."""
    from tournament.authoring import editors

    print(json.dumps(editors.schema(), indent=2))
