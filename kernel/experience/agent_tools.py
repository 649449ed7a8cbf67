"""Tools and MCP recipes that the agent wrote, and the operator's approval of them."""

from leadline.auditor.auditor import Auditor
from leadline.auditor.incidents import announcements, transitions
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.incident import ApprovalRequest
from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.learning import profile
from leadline.kernel.experience.store.quotes import quoted
from leadline.kernel.experience.store.records import Plugin

MOST_WAITING = 3


def propose(experience: Experience, auditor: Auditor, plugin: Plugin) -> Plugin:
    """For one whose check has passed. It takes the place of one of the same name, and needs approving afresh."""
    settle(experience)
    with experience.body.step() as step:
        earlier = next((known for known in step[Plugin] if known.name == plugin.name), None)
        if earlier and earlier.checked == plugin.digest:
            return earlier
        if sum(known.state == "waiting" and known is not earlier for known in step[Plugin]) >= MOST_WAITING:
            raise LeadlineError(f"{MOST_WAITING} of your tools are waiting for the operator already.")
        profile.ensure_booted(experience.body, step)
        plugin.id, plugin.checked = earlier.id if earlier else "", plugin.digest
        step.put(plugin, "Propose the plugin")
        detail = (
            f"The agent wrote the {'MCP server' if plugin.kind == 'mcp' else 'tool'} {plugin.name}, "
            f"{quoted(plugin.description, 200)}, and asks to keep it. Its check passed. It would run "
            f"{quoted(plugin.command, 300)} in the sandbox. Read all of it with /planner lessons {plugin.id}"
        )
        with auditor.ledger.write() as tx:
            if earlier and (old := tx.incidents.get(earlier.request or "")) and old.is_live:
                transitions.resolve(tx, old, "replaced by a newer request")
            finding = Finding("NEEDS_OPERATOR", Severity.WARNING, detail, None, _subject(plugin))
            incident = transitions.open_standalone(tx, finding, experience.body.agent, request=ApprovalRequest())
            announcements.ask_now(tx, auditor, incident)
        plugin.request = incident.id
    return plugin


def settle(experience: Experience) -> list[Plugin]:
    """Carry the operator's answers into the body. Returns the plugins that may be used."""
    plugins = experience.plugins()
    if answers := {p.id: answer for p in plugins if p.state == "waiting" and (answer := _answer(experience, p))}:
        with experience.body.step() as step:
            for plugin in step[Plugin]:
                if plugin.state == "waiting" and plugin.id in answers and (answer := _answer(experience, plugin)):
                    plugin.state = "approved" if answer.startswith("approved") else "rejected"
                    step.put(plugin, "Approve" if plugin.state == "approved" else "Reject")
        plugins = experience.plugins()
    return [plugin for plugin in plugins if plugin.is_usable]


def _answer(experience: Experience, plugin: Plugin) -> str | None:
    with experience.ledger.read() as tx:
        incident = tx.incidents.get(plugin.request or "")
    return incident.resolution if incident and incident.subject == _subject(plugin) and not incident.is_open else None


def _subject(plugin: Plugin) -> str:
    """An approval holds for exactly what was put to the operator."""
    return f"plugin {plugin.name} {plugin.digest}"
