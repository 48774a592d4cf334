"""The command that installs the Claude Code skill."""

from typing import Annotated

from typer import Option

from tournament.common.safe_text import plain


def install(
    project: Annotated[
        bool, Option("--project", help="Into ./.claude, to commit. Default: ~/.claude.")
    ] = False,
    force: Annotated[
        bool, Option("--force", help="Replace an edited copy, and keep it as a backup.")
    ] = False,
) -> None:
    """Install /tournament for Claude Code. It needs no API key."""
    from tournament.skill.installing import install_skill

    done = install_skill("." if project else None, force=force)
    lines = [f"{done.outcome.capitalize()}: {done.path}"]
    lines += [f"Your edited copy is now {done.backup}"] if done.backup else []
    print(plain("\n".join([*lines, "In Claude Code, type: /tournament <question> [flags]"])))
