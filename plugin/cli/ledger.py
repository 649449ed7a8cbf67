"""Runs `leadline ledger`."""

from pathlib import Path
from typing import Annotated

from leadline.auditor.barnacle.importer import import_store
from leadline.auditor.ledger import copies, integrity
from leadline.bridges.base.text import counted
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import argument, option, switch
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.operations.backup import restore
from leadline.plugin.operations.backup.save import back_up
from leadline.plugin.operations.purge import purge
from leadline.plugin.operations.sender import Sender


def backup(file: Annotated[str, argument("[FILE]", "A new file, or a folder/ to put it in.")] = "") -> int:
    """The service may be running. Without FILE, the backup goes to backups/ in Leadline's home."""
    with output.progress("Backing up"):
        result = back_up(open_app(), file)
    lines = [
        f"Saved {counted(result['hypotheses'], 'hypothesis', 'hypotheses')} and all experience in {result['file']}"
    ]
    lines += [f"LEDGER_TAMPERED: {problem}" for problem in result["problems"]]
    output.emit(result, "\n".join(lines))
    return output.FAILED if result["problems"] else 0


def restore_backup(
    file: Annotated[Path, argument("FILE", "A backup, or a folder that an earlier restore kept.")],
    allow_tampered: Annotated[bool, switch("--allow-tampered", "Restore it even if it fails to verify.")] = False,
) -> None:
    """The restore is announced in the operator's chat."""
    app = open_app()
    operator = Sender.shell().as_operator(app.config)
    assert operator
    with output.progress("Restoring"):
        result = restore.restore(app, file.expanduser().absolute(), operator.name, allow_tampered=allow_tampered)
    restored = counted(result["hypotheses"], "hypothesis", "hypotheses")
    undo = f"leadline ledger restore {result['keptAt']}"
    output.emit(result, f"Restored {restored}, head {result['head']}. To undo it: {undo}")
    app.deliver()


def verify(head: Annotated[str | None, option("HASH", "A head from a digest, to check against.")] = None) -> int:
    lost = integrity.losses(ledger := open_app().ledger)
    with ledger.read() as tx:
        copies.check_pages(ledger.path)
        result = integrity.verify(tx, head, lost)
    intact = f"The ledger is intact: {counted(result.entries, 'entry', 'entries')}, head {result.head}"
    lines = ["LEDGER_TAMPERED", *(f"- {problem.text}" for problem in result.problems)] if result.problems else [intact]
    output.emit(result.to_json(), "\n".join([*lines, *(f"Purged: {purge}" for purge in result.purges)]))
    return output.FAILED if result.problems else 0


def purge_secrets() -> None:
    """It cannot be undone. It is recorded in the history, and announced in the operator's chat."""
    app = open_app()
    operator = Sender.shell().as_operator(app.config)
    assert operator
    with output.progress("Purging"):
        result = purge(app, operator.name)
    places = [
        counted(result["entries"], "history entry", "history entries"),
        counted(result["records"], "record"),
        f"{counted(result['bodyVersions'], 'text')} in the experience store's history",
    ]
    lines = [f"Masked secrets in {', '.join(places)} and {counted(result['files'], 'file')}."]
    lines += [f"Left as it is, and may still hold them: {backup}" for backup in result["backups"]]
    output.emit(result, "\n".join([*lines, "Change any secret that was stored, since copies may exist."]))
    app.deliver()


def import_barnacle(folder: Annotated[Path, argument("DIR", "Barnacle's projectsDir.")]) -> None:
    app = open_app()
    with output.progress("Importing"):
        result = import_store(app.auditor, folder.expanduser().absolute(), app.origin())
    imported = counted(len(result.ids), "hypothesis", "hypotheses")
    lines = [f"Imported {imported}; {result.unchanged:,} were here already."]
    lines += [f"Skipped {entry['file']}: {entry['reason']}" for entry in result.skipped]
    lines += [f"{entry['id']}: {entry['reason']}" for entry in result.warnings]
    output.emit(result.to_json(), "\n".join(lines))
