"""Commands that back a home up and restore it."""

from pathlib import Path
from typing import Annotated

import typer

from leadline.bridges.base.text import counted
from leadline.plugin.cli import output


def backup(
    file: Annotated[
        Path | None, typer.Argument(help="A new file, or a folder. By default, backups/ in the home.")
    ] = None,
) -> int:
    """Save the ledger and the body in one file. The service may be running."""
    from leadline.plugin.hosts.installed import open_app
    from leadline.plugin.operations.backup.save import back_up

    with output.progress("Backing up"):
        result = back_up(open_app(), file.expanduser().absolute() if file else None)
    lines = [f"Saved {counted(result['hypotheses'], 'hypothesis', 'hypotheses')} and the body in {result['file']}"]
    lines += [f"LEDGER_TAMPERED: {problem}" for problem in result["problems"]]
    output.emit(result, "\n".join(lines))
    return output.FAILED if result["problems"] else 0


def restore(
    file: Annotated[Path, typer.Argument(help="A backup, or a folder that an earlier restore kept.")],
    allow_tampered: Annotated[
        bool, typer.Option("--allow-tampered", help="Also if its history does not verify.")
    ] = False,
) -> None:
    """Go back to a backup. What it replaces is kept, and the operator's chat is told."""
    from leadline.plugin.hosts.installed import open_app
    from leadline.plugin.operations.backup import restore
    from leadline.plugin.operations.sender import Sender

    app = open_app()
    operator = Sender.shell().as_operator(app.config)
    assert operator
    with output.progress("Restoring"):
        result = restore.restore(app, file.expanduser().absolute(), operator.name, allow_tampered=allow_tampered)
    restored = counted(result["hypotheses"], "hypothesis", "hypotheses")
    output.emit(result, f"Restored {restored}, head {result['head']}. To undo it: leadline restore {result['keptAt']}")
    app.deliver()


def register(cli: typer.Typer) -> None:
    for command in (backup, restore):
        cli.command(rich_help_panel="Operating")(command)
