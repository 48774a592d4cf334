"""`tournament providers`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def providers(
    config: Annotated[
        Path | None, Option(metavar="FILE", help="The config. Default: $TOURNAMENT_CONFIG.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one object.")] = False,
) -> None:
    """Show which providers are ready, and the councils that they make. Contacts no one."""
    from tournament.council.ask.display import show_setup
    from tournament.council.providers.status import check_setup

    setup = check_setup(config)
    print(setup.model_dump_json(indent=2) if as_json else show_setup(setup))
