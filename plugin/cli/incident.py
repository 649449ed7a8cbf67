"""Runs `leadline incident`. Each decision is the `/planner` command of that name, and is announced in chat."""

from leadline.auditor.incidents import wording
from leadline.plugin.chat import details
from leadline.plugin.cli import output
from leadline.plugin.cli.planner import decision
from leadline.plugin.hosts.installed import open_app

show = decision("show", "N", "The number of the incident.")
ack = decision("ack", "N", 'The number of the incident, or "all".')
snooze = decision("snooze", "N [DURATION]", 'The number of the incident, or "all", and how long, such as 2h.')
recheck = decision("recheck", "N|ID", "The number of an incident, or the id of a hypothesis.")
close = decision("close", "N [REASON]", 'The number of the incident, or "all", and why.')
accept = decision("accept", "TASK [REASON]", "The id of the task or the number of its incident, and why.")
approve = decision("approve", "N", "The number of the request.")
reject = decision("reject", "N [REASON]", "The number of the request, and why.")


def list_open() -> None:
    app = open_app()
    with app.ledger.read() as tx:
        found = [wording.summary(incident) for incident in tx.incidents.live() if incident.is_open]
    output.emit({"incidents": found}, lambda: details.incidents(app, 1))
