"""`tournament providers`."""

from tournament.cli import flags


def providers(
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Show which providers are ready, and the councils that they make. Contacts no one."""
    from tournament.council.ask.display import show_setup
    from tournament.council.providers.status import check_setup

    setup = check_setup(config)
    print(setup.model_dump_json(indent=2) if as_json else show_setup(setup))
