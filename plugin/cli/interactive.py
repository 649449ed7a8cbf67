"""The two ways in that hold a conversation."""

from pathlib import Path
from typing import Annotated

import typer

Agent = Annotated[str | None, typer.Option(help="The instance, with its own model and experience.")]


def converse(agent: Agent = None) -> None:
    """Give the kernel tasks, one after another, in this folder. /help lists the commands."""
    from leadline.plugin.app.kernel import agent_named
    from leadline.plugin.cli.body import offer_first_boot
    from leadline.plugin.cli.console import Console
    from leadline.plugin.hosts.installed import open_app

    app = open_app()
    offer_first_boot(app, name := agent_named(app, agent))
    Console(app, name, Path.cwd()).converse()


def acp(agent: Agent = None) -> None:
    """Be an editor's agent: the Agent Client Protocol, version 1, over stdio."""
    from leadline.plugin.app.kernel import agent_named
    from leadline.plugin.cli.acp import serve
    from leadline.plugin.hosts.installed import open_app

    app = open_app()
    serve(app, agent_named(app, agent))


def register(cli: typer.Typer) -> None:
    cli.command("cli", rich_help_panel="Kernel")(converse)
    cli.command(rich_help_panel="Kernel")(acp)
