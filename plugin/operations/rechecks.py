"""Re-check now, for the button and the command."""

from leadline.auditor.incidents import announcements, wording
from leadline.auditor.incidents.wording import verdict_line
from leadline.auditor.records.circles import Sight, sees
from leadline.auditor.records.incident import Incident
from leadline.bridges.base.deadline import run_with_deadline
from leadline.plugin.app.app import App
from leadline.plugin.app.audit_cycle import run_cycle
from leadline.plugin.operations.sender import Sender

CHAT_WAIT_SECONDS = 10
_LINES = 8
# Past this many hypotheses, one audit is quicker than taking them in turn.
_ONE_BY_ONE = 5


def recheck(app: App, target: list[Incident] | str, sender: Sender, sight: Sight) -> str:
    """Re-checks some incidents, or the hypothesis with this id. A result too late for the reply is sent after it."""
    incidents = [] if isinstance(target, str) else target
    about = dict.fromkeys(incident.hypothesis for incident in incidents if incident.hypothesis)
    names = [target] if isinstance(target, str) else list(about)
    in_chat, state = sender.via == "chat", {"text": "", "late": ""}

    def work() -> None:
        state["text"] = _run(app, names, incidents, sight, announce=not in_chat)
        if state["late"]:
            head = "Leadline: re-check finished"
            announcements.notify_operators(app.auditor, f"{head}\n\n{state['text']}", f"{head}: /planner")

    if run_with_deadline(None if sender.via == "shell" else CHAT_WAIT_SECONDS, work):
        return state["text"]
    state["late"] = "yes"
    return state["text"] or "The checks are still running. The result will follow."


def _run(app: App, names: list[str], incidents: list[Incident], sight: Sight, *, announce: bool) -> str:
    from leadline.auditor.audit import recheck as recheck_hypothesis

    lines = []
    if len(names) > _ONE_BY_ONE or any(incident.code != "EVIDENCE_FAILED" for incident in incidents):
        run_cycle(app, everything=len(names) > _ONE_BY_ONE)
    else:
        for name in names:
            results = recheck_hypothesis(app.auditor, name, announce=announce)
            subjects = {incident.subject for incident in incidents if incident.hypothesis == name}
            if all(sees(sight, incident.circle) for incident in incidents):
                lines += [verdict_line(r.piece, r.outcome) for r in results if not incidents or r.piece.id in subjects]
    with app.ledger.read() as tx:
        still = sum(bool((fresh := tx.incidents.get(incident.id)) and fresh.is_open) for incident in incidents)
    if len(incidents) == 1:
        head = f"{wording.name(incidents[0].seen_with(sight))} is {'still open' if still else 'resolved'}."
    else:
        head = f"{len(incidents) - still} resolved, {still} still open." if incidents else f"Re-checked {names[0]}."
    verdicts = wording.capped(lines, _LINES) or ("" if incidents else "It has no evidence.")
    return "\n".join(filter(None, [head, verdicts]))
