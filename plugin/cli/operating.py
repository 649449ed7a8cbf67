"""The operator's commands. Each decision is a twin of a `/planner` command, and is announced in chat."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from leadline.bridges.base.text import counted
from leadline.plugin.cli import output

Words = Annotated[list[str] | None, typer.Argument(show_default=False)]
_TWINS = {
    "ack": "Acknowledge an incident: N or all.",
    "snooze": "Snooze an incident: N and, say, 2h.",
    "recheck": "Check an incident or a hypothesis again now.",
    "close": "Close an incident: N and why.",
    "accept": "Let a Beads task stay closed without proof: TASK.",
    "false-alarm": "Say that the gate was wrong about a reply: rN.",
    "approve": "Grant an agent's request: N.",
    "reject": "Refuse an agent's request: N and why.",
}


def planner(words: Words = None) -> None:
    """What /planner WORDS does in chat; try `planner help`. Decisions such as `ack 3` also work without `planner`."""
    from leadline.plugin.chat import answer
    from leadline.plugin.hosts.installed import open_app
    from leadline.plugin.operations.sender import Sender

    app = open_app()
    app.import_configured_store(once=True)
    reply = answer(app, " ".join(words or []), Sender.shell())
    if reply.kind == "error":
        output.emit({"text": reply.text, "error": reply.text}, reply.text)
        raise typer.Exit(output.REFUSED)
    output.emit({"text": reply.text}, reply.text)
    if (words or [""])[0] not in ("", "show", "help"):
        app.deliver()


def _twin(verb: str) -> Callable[..., None]:
    def command(words: Words = None) -> None:
        planner([verb, *(words or [])])

    return command


def incidents() -> None:
    """List the open incidents."""
    from leadline.auditor.incidents import wording
    from leadline.plugin.chat import details
    from leadline.plugin.hosts.installed import open_app

    app = open_app()
    with app.ledger.read() as tx:
        found = [wording.summary(incident) for incident in tx.incidents.live() if incident.is_open]
    output.emit({"incidents": found}, lambda: details.incidents(app, 1))


def import_barnacle(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Barnacle's projectsDir.")]) -> None:
    """Bring a Barnacle store over, without changing it."""
    from leadline.auditor.barnacle.importer import import_store
    from leadline.plugin.hosts.installed import open_app

    app = open_app()
    with output.progress("Importing"):
        result = import_store(app.auditor, folder.expanduser().absolute(), app.origin())
    lines = [
        f"Imported {counted(len(result.ids), 'hypothesis', 'hypotheses')}; {result.unchanged:,} were here already."
    ]
    lines += [f"Skipped {entry['file']}: {entry['reason']}" for entry in result.skipped]
    output.emit(result.to_json(), "\n".join(lines))


def register(cli: typer.Typer) -> None:
    for command in (planner, incidents):
        cli.command(rich_help_panel="Operating")(command)
    for verb, summary in _TWINS.items():
        cli.command(verb, help=summary, hidden=True)(_twin(verb))
    sources = typer.Typer(help="Bring in another tool's records.")
    sources.command("barnacle")(import_barnacle)
    cli.add_typer(sources, name="import", rich_help_panel="Setting up")
