"""`leadline context ...`. Its flags, errors and exit codes are Barry Cache's, so it reads its own arguments."""

import typer


def context(call: typer.Context) -> int:
    """Repository facts: load the few that a task needs, and keep them true."""
    from leadline.plugin.cli.context.dispatch import dispatch

    return dispatch(call.args)


def register(cli: typer.Typer) -> None:
    as_typed = {"allow_extra_args": True, "ignore_unknown_options": True}
    cli.command(add_help_option=False, context_settings=as_typed, rich_help_panel="Repository")(context)
