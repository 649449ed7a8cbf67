"""Asks the operator to approve the tools and MCP servers that an agent wrote, and applies the answers."""

from leadline.auditor.auditor import Auditor
from leadline.auditor.incidents import announcements, transitions
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.incident import ApprovalRequest, Incident
from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.learning import profile
from leadline.kernel.experience.records import AgentTool
from leadline.kernel.experience.store.quotes import quote

MOST_WAITING = 3


def propose(experience: Experience, auditor: Auditor, tool: AgentTool) -> AgentTool:
    """Stores a tool whose check has passed, and asks for approval. It replaces any earlier tool of that name."""
    apply_approvals(experience)
    with experience.store.change() as change:
        earlier = next((known for known in change[AgentTool] if known.name == tool.name), None)
        if earlier and earlier.checked == tool.digest:
            return earlier
        if sum(known.state == "waiting" and known is not earlier for known in change[AgentTool]) >= MOST_WAITING:
            raise LeadlineError(f"{MOST_WAITING} of your tools are waiting for the operator already.")
        profile.ensure_profile(experience.store, change)
        tool.id, tool.checked = earlier.id if earlier else "", tool.digest
        change.put(tool, "Propose the plugin")
        detail = (
            f"The agent wrote the {'MCP server' if tool.kind == 'mcp' else 'tool'} {tool.name}, "
            f"{quote(tool.description, 200)}, and asks to keep it. Its check passed. It would run "
            f"{quote(tool.command, 300)} in the sandbox. Read all of it with /planner lessons {tool.id}"
        )
        with auditor.ledger.write() as tx:
            if earlier and (old := tx.incidents.get(earlier.request or "")) and old.is_live:
                transitions.resolve(tx, old, "replaced by a newer request")
            finding = Finding("NEEDS_OPERATOR", Severity.WARNING, detail, None, _subject(tool))
            incident = transitions.open_standalone(tx, finding, experience.store.agent, request=ApprovalRequest())
            announcements.ask_now(tx, auditor, incident)
        tool.request = incident.id
    return tool


def apply_approvals(experience: Experience) -> list[AgentTool]:
    """Applies the operator's answers to the waiting tools, and returns the tools that may be used."""
    tools = experience.agent_tools()
    if answers := {p.id: answer for p in tools if p.state == "waiting" and (answer := _answer(experience, p))}:
        with experience.store.change() as change:
            for tool in change[AgentTool]:
                if tool.state == "waiting" and tool.id in answers and (answer := _answer(experience, tool)):
                    tool.state = "approved" if answer.is_approved else "rejected"
                    change.put(tool, "Approve" if tool.state == "approved" else "Reject")
        tools = experience.agent_tools()
    return [tool for tool in tools if tool.is_usable]


def _answer(experience: Experience, tool: AgentTool) -> Incident | None:
    with experience.ledger.read() as tx:
        incident = tx.incidents.get(tool.request or "")
    return incident if incident and incident.subject == _subject(tool) and not incident.is_open else None


def _subject(tool: AgentTool) -> str:
    """Returns the subject of the request. It holds the digest, so an approval covers exactly what was asked."""
    return f"plugin {tool.name} {tool.digest}"
