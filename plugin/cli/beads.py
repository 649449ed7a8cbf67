"""Runs `leadline beads`."""

import os
import sys
from typing import Annotated

from leadline.auditor.beads.board import folders
from leadline.auditor.beads.sync import sync as sync_tasks
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.beads.hook import install_close_hook, remove_close_hook
from leadline.plugin.chat.tasks import section
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import switch
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.hosts.openclaw.gateway_config import state_dir

_NONE = "No Beads tracker was found. Run this in a folder that has one, or set beads.dirs."
_MAY_MISS = "Up to version 1.0.3, bd can exit before it starts a hook. The next audit judges such a close."


def sync() -> int:
    app = open_app()
    with output.progress("Syncing"):
        summary = sync_tasks(app.auditor)
    with app.ledger.read() as tx:
        output.emit(summary, section(tx, rows=20) or _NONE)
    return output.FAILED if any("count" not in t or "writeProblem" in t for t in summary["trackers"]) else 0


def hook(remove: Annotated[bool, switch("--remove", "Take the hook out again.")] = False) -> None:
    app = open_app()
    with app.ledger.read() as tx:
        places = folders(app.auditor, tx)
    if not places:
        raise LeadlineError(_NONE)
    # The agent's shell, which runs the hook, need not have any of these.
    settings = [f"LEADLINE_HOME={app.home}", f"OPENCLAW_STATE_DIR={state_dir()}", f"PATH={os.environ.get('PATH', '')}"]
    command = ["env", *settings, sys.executable, "-P", "-m", "leadline.plugin.cli", "beads", "sync"]
    for place in places:
        if remove:
            remove_close_hook(place)
        else:
            install_close_hook(place, command)
    lines = [f"The close hook is {'out of' if remove else 'in'} {place}." for place in places]
    lines += [] if remove else [_MAY_MISS]
    output.emit({"installed": not remove, "folders": list(map(str, places))}, "\n".join(lines))
