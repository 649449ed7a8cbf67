"""Commands that show and prune what agents have learned."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import one_line
from leadline.plugin.cli import output

if TYPE_CHECKING:
    from leadline.bridges.git.history import Revision
    from leadline.kernel.experience.experience import Experience
    from leadline.plugin.app.app import App

Agent = Annotated[str | None, typer.Option(help="Whose experience; the default agent's, unless given.")]
Words = Annotated[list[str], typer.Argument(show_default=False)]


def _open() -> "App":
    from leadline.plugin.app.learning import learn_if_possible
    from leadline.plugin.hosts.installed import open_app

    learn_if_possible(app := open_app())
    return app


def _experience(agent: str | None, *, may_be_new: bool = False) -> "Experience":
    from leadline.plugin.app.experience_access import experience_of, known_experience

    return (experience_of if may_be_new else known_experience)(_open(), agent)


def _announce(app: "App", sentence: str) -> None:
    """An agent may have this same shell, so the operator hears of changes that are made from it."""
    from leadline.plugin.operations.actions import decisions_of
    from leadline.plugin.operations.sender import Sender

    decisions_of(app, Sender.shell()).announce(sentence)
    app.deliver()


def _step_json(step: "Revision") -> dict[str, object]:
    return {"id": step.id, "at": stamp(step.at), "subject": step.subject, "changes": step.details.splitlines()}


def _step_line(step: "Revision") -> str:
    return f"{step.id[:8]} {step.at:%Y-%m-%d %H:%M} {step.subject}"


def lessons(
    words: Annotated[list[str] | None, typer.Argument(help="An id, or words to search for.")] = None,
    agent: Annotated[str | None, typer.Option(help="One agent's only.")] = None,
) -> None:
    """What agents have learned: lessons, Shadow, skills, notes and more."""
    from leadline.plugin.app import experience_access
    from leadline.plugin.chat import lessons as views

    app, asked = _open(), " ".join(words or []).strip()
    names = [experience_access.known_experience(app, agent).store.agent] if agent else experience_access.agents(app)
    if views.ID.fullmatch(asked):
        record = (experience := experience_access.holder_of(app, asked)).store.find(asked)
        output.emit({"record": record.to_json()}, lambda: views.details(experience, record))
    elif asked:
        found = views.related(app, asked, names)
        text = "\n".join(map(views.line, found)) or "Nothing learned bears on that."
        output.emit({"records": [record.to_json() for record in found]}, text)
    else:
        held = {name: views.sections(experience_access.experience_of(app, name)) for name in names}
        rows = [{"agent": name} | {k: [r.to_json() for r in v] for k, v in held[name].items()} for name in names]
        output.emit({"agents": rows}, lambda: views.overview(app, names, rows=20))


def forget(name: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Drop a lesson, or anything else that was learned, with what was made from it."""
    from leadline.plugin.cli.operating import planner

    planner(["forget", name])


def log(agent: Agent = None, limit: Annotated[int, typer.Option(min=1, max=10_000)] = 20) -> None:
    """The steps by which the body grew, newest first."""
    steps = _experience(agent).history(limit) if agent else _experience(None).store.history.log("agents", limit)
    output.emit({"steps": list(map(_step_json, steps))}, "\n".join(map(_step_line, steps)) or "No steps yet.")


def show(
    step: Annotated[str | None, typer.Argument(help="Without one, the Self.")] = None, agent: Agent = None
) -> None:
    """What one step changed, or the Self."""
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
    step: str,
    to: Annotated[bool, typer.Option("--to", help="Go back to just after the step, undoing all later ones.")] = False,
    agent: Annotated[str | None, typer.Option(help="The agent whose step it was, unless given.")] = None,
) -> None:
    """Undo a step: its records, weights, counters and files together."""
    from leadline.kernel.experience.store.store import agent_of
    from leadline.plugin.app.experience_access import experience_of, known_experience

    app = _open()
    history = experience_of(app).store.history
    experience = known_experience(app, agent or agent_of(history.changed(history.find(step).id)))
    made = experience.restore(step) if to else experience.revert(step)
    _announce(app, f"Took back what {experience.store.agent} learned, in step {made.id[:8]}")
    output.emit({"step": _step_json(made)}, _step_line(made))


def init(agent: Agent = None, canon: Annotated[bool, typer.Option("--canon", help="Ask nothing.")] = False) -> None:
    """First boot: a few questions that shape the Self. Unattended, it takes the canon."""
    experience = _experience(agent, may_be_new=True)
    _boot(experience, ask=not canon and _can_ask())
    output.emit({"self": experience.profile().to_json()}, f"{experience.store.agent} has a Self: `leadline body show`.")


def offer_first_boot(app: "App", agent: str) -> None:
    from leadline.kernel.experience.learning.profile import has_profile
    from leadline.plugin.app.experience_access import experience_of

    if _can_ask() and not has_profile((experience := experience_of(app, agent)).store):
        _boot(experience, ask=True)


def _can_ask() -> bool:
    return sys.stdin.isatty() and not output.wants_json()


def _boot(experience: "Experience", *, ask: bool) -> None:
    from leadline.kernel.experience.learning import profile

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
    section: Annotated[str, typer.Argument(help="note, compass, character or shadow.")],
    words: Words,
    agent: Agent = None,
) -> None:
    """Add a note, or one line to the Self."""
    from leadline.kernel.experience.learning.profile import add_line
    from leadline.plugin.app.experience_access import known_experience

    app, text, section = _open(), " ".join(words), section.lower()
    experience = known_experience(app, agent)
    record = (
        experience.note(text, "the command line") if section == "note" else add_line(experience.store, section, text)
    )
    _announce(app, f'Told {experience.store.agent} to remember "{one_line(record.title, 200)}" ({record.id})')
    output.emit({"record": record.to_json()}, f"Kept as {record.id}.")


def recall(words: Words, agent: Agent = None) -> None:
    """What a prompt with these words would be given."""
    from leadline.plugin.app.experience_access import known_experience

    app = _open()
    found = known_experience(app, agent).recall.recall(" ".join(words), app.config.experience.recall_tokens)
    output.emit({"text": found.text, "ids": found.ids}, found.text or "Nothing learned bears on that.")


def dream(agent: Agent = None) -> None:
    """Sum up failures that are alike now, rather than when idle."""
    from leadline.plugin.app.experience_access import known_experience
    from leadline.plugin.app.learning import dream_now

    app = _open()
    made = dream_now(app, known_experience(app, agent).store.agent)
    text = "\n".join(f"{each.id} {each.text}" for each in made) or "No new pattern: one takes three like failures."
    output.emit({"heuristics": [each.to_json() for each in made]}, text)


def graph(around: Annotated[str | None, typer.Argument(metavar="[ID]")] = None, agent: Agent = None) -> None:
    """How episodes, failures, lessons and skills are linked."""
    found = _experience(agent).graph(around=around)
    if around and not found.nodes:
        raise LeadlineError("The graph has no node with that id. `leadline body graph` shows the newest.")
    lines = [f"{link.source} {link.relation} {link.target}" for link in found.links]
    output.emit(found.to_json(), "\n".join(lines) or "Nothing is linked yet.")


def register(cli: typer.Typer) -> None:
    for command in (lessons, forget):
        cli.command(rich_help_panel="Kernel")(command)
    body = typer.Typer(help="The git repository of what was learned.")
    for inner in (log, show, revert, init, add, recall, dream, graph):
        body.command()(inner)
    cli.add_typer(body, name="body", rich_help_panel="Kernel")
