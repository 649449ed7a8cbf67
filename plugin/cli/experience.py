"""Runs `leadline experience`, which shows and edits what agents have learned."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.git.history import Revision
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.learning import profile, written_skills
from leadline.kernel.experience.store.store import agent_of
from leadline.plugin.app.app import App
from leadline.plugin.app.experience_access import agents, experience_of, holder_of, known_experience
from leadline.plugin.app.learning import dream_now, learn_if_possible
from leadline.plugin.chat import lessons as views
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import Agent, Limit, OneAgent, argument, option, switch
from leadline.plugin.cli.planner import planner
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.operations import experience_actions
from leadline.plugin.operations.actions import decisions_of
from leadline.plugin.operations.sender import Sender

Query = Annotated[list[str] | None, argument("[ID|WORDS]", "The id of one record, or words to search for.")]
Section = Annotated[
    str, argument("SECTION", "note, skill, or the profile's compass (aims), character or shadow (faults).")
]


def _open() -> App:
    learn_if_possible(app := open_app())
    return app


def _experience(agent: str | None) -> Experience:
    return known_experience(_open(), agent)


def _step_json(step: Revision) -> dict[str, object]:
    return {"id": step.id, "at": stamp(step.at), "subject": step.subject, "changes": step.details.splitlines()}


def _step_line(step: Revision) -> str:
    return f"{step.id[:8]} {step.at:%Y-%m-%d %H:%M} {step.subject}"


def list_all(words: Query = None, agent: OneAgent = None) -> None:
    app, asked = _open(), " ".join(words or []).strip()
    names = [known_experience(app, agent).store.agent] if agent else agents(app)
    if views.ID.fullmatch(asked):
        record = (experience := holder_of(app, asked)).store.find(asked)
        output.emit({"record": record.to_json()}, lambda: views.details(experience, record))
    elif asked:
        found = views.related(app, asked, names)
        text = "\n".join(map(views.line, found)) or "Nothing learned bears on that."
        output.emit({"records": [record.to_json() for record in found]}, text)
    else:
        held = {name: views.sections(experience_of(app, name)) for name in names}
        rows = [{"agent": name} | {k: [r.to_json() for r in v] for k, v in held[name].items()} for name in names]
        output.emit({"agents": rows}, lambda: views.overview(app, names, rows=20))


def forget(name: Annotated[str, argument("ID", "The id of a lesson, or of anything else that was learned.")]) -> int:
    return planner(["forget", name])


def log(agent: OneAgent = None, limit: Limit = 20) -> None:
    steps = _experience(agent).history(limit) if agent else _experience(None).store.history.log("agents", limit)
    output.emit({"steps": list(map(_step_json, steps))}, "\n".join(map(_step_line, steps)) or "No steps yet.")


def show(step: Annotated[str | None, argument("[STEP]", "An id from the log.")] = None, agent: Agent = None) -> None:
    experience = _experience(agent)
    if step:
        revision, diff = experience.show(step)
        output.emit({"step": _step_json(revision), "diff": diff}, f"{_step_line(revision)}\n\n{diff}")
        return
    me = experience.profile()
    paragraphs = ["\n".join(["Constitution", *(f"  {rule}" for rule in me.constitution)])]
    for section in ("compass", "character", "light", "shadow"):
        lines = [f"  {f'{i.id} {i.text}'.strip()} ({', '.join(i.episodes) or i.source})" for i in getattr(me, section)]
        paragraphs.append("\n".join([section.capitalize(), *(lines or ["  Nothing yet."])]))
    output.emit({"agent": experience.store.agent, "self": me.to_json()}, "\n\n".join(paragraphs))


def revert(
    step: Annotated[str, argument("STEP", "An id from the log.")],
    to: Annotated[bool, switch("--to", "Go back to just after the step, undoing all later ones.")] = False,
    agent: Annotated[str | None, option("NAME", "The agent, if not the one whose step it was.")] = None,
) -> None:
    app = _open()
    history = experience_of(app).store.history
    experience = known_experience(app, agent or agent_of(history.changed(history.find(step).id)))
    made, _ = experience_actions.revert(decisions_of(app, Sender.shell()), experience, step, to=to)
    app.deliver()
    output.emit({"step": _step_json(made)}, _step_line(made))


def init(agent: Agent = None, canon: Annotated[bool, switch("--canon", "Take the default answers.")] = False) -> None:
    experience = experience_of(_open(), agent)
    _create_profile(experience, ask=not canon and _can_ask())
    text = f"{experience.store.agent} has a Self: `leadline experience show`."
    output.emit({"self": experience.profile().to_json()}, text)


def offer_profile(app: App, agent: str) -> None:
    if _can_ask() and not profile.has_profile((experience := experience_of(app, agent)).store):
        _create_profile(experience, ask=True)


def _can_ask() -> bool:
    return sys.stdin.isatty() and not output.wants_json()


def _create_profile(experience: Experience, *, ask: bool) -> None:
    profile.require_default_profile(experience.store)
    answers = {}
    if ask:
        typer.echo('A few questions for a new agent. Enter keeps a default, and "canon" keeps all the rest.')
        for key, (_, question, default) in profile.QUESTIONS.items():
            answers[key] = typer.prompt(f"{question} [{default}]", default="", show_default=False)
            if answers[key].strip().lower() == "canon":
                break
    profile.create_profile(experience.store, answers)


def add(
    section: Section,
    words: Annotated[list[str], argument("WORDS", "What to add; for a skill, its folder.")],
    agent: Agent = None,
) -> None:
    app, text, section = _open(), " ".join(words), section.lower()
    experience = known_experience(app, agent)
    store = experience.store
    if section == "skill":
        name = written_skills.add(store, Path(text).expanduser(), app.auditor.environment.private)
        experience_actions.announce_skill(decisions_of(app, Sender.shell()), experience, name)
        app.deliver()
        return output.emit({"skill": name}, f"Kept the skill {name}, in {store.folder / 'skills' / name}.")
    record = experience.note(text, "the command line") if section == "note" else profile.add_line(store, section, text)
    experience_actions.announce_added(decisions_of(app, Sender.shell()), experience, record)
    app.deliver()
    output.emit({"record": record.to_json()}, f"Kept as {record.id}.")


def recall(words: Annotated[list[str], argument("WORDS", "The words of the prompt.")], agent: Agent = None) -> None:
    app = _open()
    found = known_experience(app, agent).recall.recall(" ".join(words), app.config.experience.recall_tokens)
    output.emit({"text": found.text, "ids": found.ids}, found.text or "Nothing learned bears on that.")


def dream(agent: Agent = None) -> None:
    app = _open()
    made = dream_now(app, known_experience(app, agent).store.agent)
    text = "\n".join(f"{each.id} {each.text}" for each in made) or "No new pattern: one takes three like failures."
    output.emit({"heuristics": [each.to_json() for each in made]}, text)


def graph(around: Annotated[str | None, argument("[ID]", "Only links near this.")] = None, agent: Agent = None) -> None:
    found = _experience(agent).graph(around=around)
    if around and not found.nodes:
        raise LeadlineError("The graph has no node with that id. `leadline experience graph` shows the newest.")
    lines = [f"{link.source} {link.relation} {link.target}" for link in found.links]
    output.emit(found.to_json(), "\n".join(lines) or "Nothing is linked yet.")
