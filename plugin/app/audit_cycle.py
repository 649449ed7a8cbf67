"""Runs an audit for the service, which must go on answering meanwhile."""

import logging
import os
import sys

from leadline.bridges.base import process
from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.app.app import App

log = logging.getLogger(__name__)

# With this many hypotheses, an audit inside the service would delay hooks and leave its memory grown.
OWN_PROCESS_FROM = 300
_LONGEST_SECONDS = 24 * 3600


def run_cycle(app: App, *, everything: bool = False) -> None:
    with app.ledger.read() as tx:
        is_small = tx.hypotheses.count_live() < OWN_PROCESS_FROM and tx.history.head[0] < 100 * OWN_PROCESS_FROM
    if is_small:
        app.audit(everything=everything)
        return
    argv = ["nice", "-n", "19", sys.executable, "-P", "-m", "leadline.plugin.cli", "audit", *["--all"] * everything]
    variables = os.environ | {"LEADLINE_HOME": str(app.home)}
    try:
        done = process.run(argv, timeout=_LONGEST_SECONDS, env=variables, limit=8192)
    except OSError as error:
        raise LeadlineError(f"The audit could not be started: {error}") from None
    complaints = done.stderr.decode(errors="replace").strip()
    if done.exit_code not in (0, 1) or not done.stdout:
        raise LeadlineError(complaints.removeprefix("leadline: ") or f"The audit ended with {done.exit_code}.")
    if complaints:
        log.warning("%s", complaints)
