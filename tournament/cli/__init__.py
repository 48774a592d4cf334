"""The `tournament` command. Its modules import the library late, so that `--help` is quick."""

import importlib
import importlib.util
import sys

import typer

from tournament.errors import TournamentError
from tournament.terminal.text import plain

app = typer.Typer(
    help="Settle an engineering choice with executed checks.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def _root() -> None:
    pass


for _name in ("ask", "providers"):
    if importlib.util.find_spec(f"tournament.cli.{_name}"):
        app.command()(getattr(importlib.import_module(f"tournament.cli.{_name}"), _name))


def main() -> None:
    try:
        app(prog_name="tournament")
    except TournamentError as error:
        print(plain(str(error)), file=sys.stderr)
        sys.exit(error.exit_code)
