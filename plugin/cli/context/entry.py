"""Lists `context` in `leadline --help`. Its commands never pass through Typer, which would double their start-up."""

import typer


def register(cli: typer.Typer) -> None:
    summary = "Repository facts: load the few that a task needs, and keep them true."
    cli.add_typer(typer.Typer(help=summary), name="context", rich_help_panel="Kernel")
