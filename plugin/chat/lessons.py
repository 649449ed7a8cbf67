"""`/planner lessons` and `/planner forget`."""

import re

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import one_line
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.records import AgentTool, ExperienceRecord, Failure, Lesson, Skill, Weighted
from leadline.plugin.app.app import App
from leadline.plugin.app.experience_access import agents, experience_of, holder_of
from leadline.plugin.chat.chat_command import ChatCommand
from leadline.plugin.operations import experience_actions

ID = re.compile(r"[A-Za-z]-[0-9a-fA-F]{6}")
_ROWS = 5
_HEADINGS = {
    "shadow": "Open failures",
    "light": "Verified ways",
    "heuristics": "Patterns in the failures",
    "checks": "Learned checks",
}
_NOTHING = (
    "Nothing has been learned yet. Leadline learns from failures that a check sees, and from verified recoveries."
)


def sections(experience: Experience) -> dict[str, list[ExperienceRecord]]:
    return {
        "lessons": [*experience.lessons()],
        "shadow": [*experience.failures()],
        "heuristics": [*experience.heuristics()],
        "skills": [*experience.skills()],
        "checks": [*experience.checks()],
        "notes": [*experience.notes()],
        "plugins": [*experience.agent_tools()],
        "light": [*experience.successes()],
    }


def line(record: ExperienceRecord) -> str:
    state = ""
    if isinstance(record, Weighted):
        state = "retired" if record.retired else f"weight {record.weight:g}, {record.wins} won, {record.losses} lost"
    elif isinstance(record, Skill | AgentTool):
        state = record.state
    elif isinstance(record, Failure):
        state = "worked through" if record.worked_through else f"{record.times} times" if record.times > 1 else ""
    parts = (record.goal, "; ".join(record.fix)) if isinstance(record, Lesson) else (record.title,)
    return f"{record.id} {' → '.join(one_line(part, 140 // len(parts)) for part in parts)}" + (state and f" ({state})")


def overview(app: App, names: list[str], rows: int = _ROWS) -> str:
    paragraphs = []
    for agent in names:
        for heading, records in sections(experience_of(app, agent)).items():
            if records:
                more = [f"… and {len(records) - rows:,} more"] if len(records) > rows else []
                title = f"{_HEADINGS.get(heading, heading.capitalize())} of {agent} ({len(records):,})"
                paragraphs.append("\n".join([title, *map(line, records[:rows]), *more]))
        if written := [file.parent.name for file in experience_of(app, agent).written_skills()]:
            paragraphs.append(f"Hand-written skills of {agent}: {one_line(', '.join(written), 400)}")
    return "\n\n".join(paragraphs) or _NOTHING


def details(experience: Experience, record: ExperienceRecord) -> str:
    lines = [f"{record.id}, a {record.noun} of {experience.store.agent}"]
    for key, value in record.to_json().items():
        if key not in ("id", "sources", "subjects", "checked", "dreamt", "circle") and value not in (None, "", []):
            lines.append(f"{key}: {one_line('; '.join(value) if isinstance(value, list) else str(value), 2000)}")
    links = experience.graph(around=record.id).links[:15]
    lines += ["", "Links", *(f"{link.source} {link.relation} {link.target}" for link in links)] if links else []
    for name, text in record.sources.items() if isinstance(record, AgentTool) else ():
        lines += ["", f"File {name}", *(f"| {row}" for row in text.splitlines())]
    return "\n".join(lines)


def related(app: App, words: str, names: list[str]) -> list[ExperienceRecord]:
    return [record for agent in names for record in experience_of(app, agent).recall.search(words, sight=None)[:20]]


def lessons(command: ChatCommand) -> str:
    """Shows all lessons, one agent's, one record or a search. They quote goals, so only operators may ask."""
    app, words = command.app, command.rest
    _require_operator(command)
    command.require_privacy()
    if ID.fullmatch(words):
        experience = holder_of(app, words)
        return details(experience, experience.store.find(words))
    if not words or words in agents(app):
        return overview(app, [words] if words else agents(app))
    return "\n".join(map(line, related(app, words, agents(app))[:20])) or "Nothing learned bears on that."


def forget(command: ChatCommand) -> str:
    _require_operator(command)
    experience = holder_of(command.app, command.subject)
    decided = command.decide(lambda decisions: experience_actions.forget(decisions, experience, command.subject))
    return f"{decided} `leadline experience log` shows the step, which can be reverted."


def _require_operator(command: ChatCommand) -> None:
    if not command.sender.as_operator(command.app.config):
        raise LeadlineError("Only an operator may do that.")
