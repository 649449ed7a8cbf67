"""The agent's tool, as commands."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline.bridges.base.text import one_line
from leadline.plugin.cli import output

Id = Annotated[str, typer.Option("--id", help="The hypothesis.")]
Data = Annotated[str, typer.Option(help="Its fields as JSON; @FILE or - reads them.")]
Reason = Annotated[str | None, typer.Option(help="Why.")]
Agent = Annotated[str | None, typer.Option(help="The agent to record it for.")]
Wait = Annotated[
    float | None, typer.Option(min=0, max=86400, help='Seconds to wait for a check before answering "pending".')
]
_NO_LIMIT = 7 * 86400


def _act(
    action: str, name: str | None, data: Any = None, *, agent: str | None = None, wait: float | None = None
) -> None:
    from leadline.plugin.hosts.installed import open_app
    from leadline.plugin.operations import agent_tool

    app = open_app()
    if action in ("get", "list", "create", "update"):
        app.import_configured_store(once=True)
    reply = agent_tool.ACTIONS[action](
        agent_tool.ToolRequest(app, app.origin(Path.cwd(), agent), name, data, recent=None, wait=wait)
    )

    def text() -> str:
        if "projects" in reply:
            return _table(reply["projects"])
        from leadline.plugin.chat.details import show

        shown = show(app, reply["project"]["id"])
        return "\n\n".join(filter(None, [shown, "\n".join(f"→ {line}" for line in reply["pushback"])]))

    output.emit(reply, text)
    if action not in ("get", "list"):
        app.deliver()


def _table(rows: list[dict[str, Any]]) -> str:
    if not rows:
        return "No hypotheses. Make one with `leadline create`, or try `leadline demo`."
    width = min(40, max(2, *(len(row["id"]) for row in rows)))
    lines = [f"{r['id']:<{width}}  {r['status']:<9}  {r['issueCount']:>8}  {one_line(r['goal'], 60)}" for r in rows]
    return "\n".join([f"{'ID':<{width}}  {'STATUS':<9}  FINDINGS  GOAL", *lines])


def _data(text: str) -> Any:
    return output.read_input(text.removeprefix("@")) if text == "-" or text.startswith("@") else text


def create(name: Id, data: Data, agent: Agent = None, wait: Wait = None) -> None:
    """Start a hypothesis."""
    _act("create", name, _data(data), agent=agent, wait=wait)


def update(name: Id, data: Data = "{}", agent: Agent = None, wait: Wait = None) -> None:
    """Change it, or record an action with evidence."""
    _act("update", name, _data(data), agent=agent, wait=wait)


def get(name: Id) -> None:
    """Show one, with its findings."""
    _act("get", name)


def list_all(
    archived: Annotated[bool, typer.Option("--all", "--archived", help="Include archived work.")] = False,
    search: Annotated[str | None, typer.Option(help="Only those with these words, archived or not.")] = None,
) -> None:
    """List them."""
    _act("list", None, {"archived": archived, "search": search})


def conclude(
    name: Id,
    status: Annotated[str, typer.Option("--as", help="confirmed, refuted or abandoned.")],
    reason: Reason = None,
) -> None:
    """End it. Confirming runs its checks."""
    _act("conclude", name, {"as": status, "reason": reason}, wait=_NO_LIMIT)


def retract(
    name: Id,
    evidence: Annotated[str | None, typer.Option(help="Its id, such as e1, or its value.")] = None,
    reason: Reason = None,
) -> None:
    """Take back a piece of evidence."""
    _act("retract", name, {"evidence": evidence, "reason": reason})


def block(name: Id, reason: Reason = None) -> None:
    """Ask the operator for help."""
    _act("block", name, {"reason": reason})


def watch(
    job: Annotated[str, typer.Argument(help="The scheduled job's name.")],
    evidence: Annotated[str, typer.Option(help="What it produces, as JSON; @FILE or - reads it.")],
    agent: Agent = None,
) -> None:
    """Give a scheduled job standing evidence."""
    _act("watch", job, {"evidence": _data(evidence)}, agent=agent)


def reopen(name: Id) -> None:
    """Undo a block, a conclusion or archiving."""
    _act("reopen", name)


def archive(name: Id) -> None:
    """Put concluded work away."""
    _act("archive", name)


def history(name: Id) -> None:
    """Show everything that ever happened to one."""
    import json

    from leadline.auditor.reports import hypothesis_json
    from leadline.plugin.hosts.installed import open_app

    events = hypothesis_json.history(open_app().auditor, name)
    lines = (
        f"{e['at']}  {e['kind']:<21} {e['actor']:<8} {one_line(json.dumps(e['data'], ensure_ascii=False), 200)}"
        for e in events
    )
    output.emit({"history": events}, lambda: "\n".join(lines))


def register(cli: typer.Typer) -> None:
    for command in (create, update, get, list_all, conclude, retract, block, watch, reopen, archive, history):
        cli.command("list" if command is list_all else None, rich_help_panel="Hypotheses")(command)
