"""Runs `leadline hypothesis`: the actions of the agent's tool, as commands."""

import json
from pathlib import Path
from typing import Annotated, Any

from leadline.auditor.reports import hypothesis_json
from leadline.auditor.reports.trends import measure, read_window, render
from leadline.bridges.base.text import one_line
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import Agent, argument, option, switch
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.operations import agent_tool

Id = Annotated[str, option("ID", "The id of the hypothesis.", "--id")]
Data = Annotated[str, option("JSON", "Its fields; @FILE or - reads them.")]
Reason = Annotated[str | None, option("WHY", "The reason, for its history. Only confirming needs none.")]
Conclusion = Annotated[str, option("OUTCOME", "One of confirmed, refuted or abandoned.", "--as")]
EvidenceId = Annotated[str | None, option("ID", "The id of the evidence, such as e1, or its value.")]
Wait = Annotated[float | None, option("SECONDS", 'How long until a check counts as "pending".', min=0, max=86400)]
_NO_LIMIT = 7 * 86400


def _act(action: str, name: str | None, data: Any = None, agent: str | None = None, wait: float | None = None) -> None:
    app = open_app()
    if action in ("get", "list", "create", "update"):
        app.import_configured_store(once=True)
    request = agent_tool.ToolRequest(app, app.origin(Path.cwd(), agent), name, data, recent=None, wait=wait)
    reply = agent_tool.ACTIONS[action](request)

    def text() -> str:
        if "projects" in reply:
            return _table(reply["projects"])
        from leadline.plugin.chat.details import show

        details = show(app, reply["project"]["id"])
        return "\n\n".join(filter(None, [details, "\n".join(f"→ {line}" for line in reply["pushback"])]))

    output.emit(reply, text)
    if action not in ("get", "list"):
        app.deliver()


def _table(rows: list[dict[str, Any]]) -> str:
    if not rows:
        return "No hypotheses. Make one with `leadline hypothesis create`, or try `leadline demo`."
    width = min(40, max(2, *(len(row["id"]) for row in rows)))
    lines = [f"{r['id']:<{width}}  {r['status']:<9}  {r['issueCount']:>8}  {one_line(r['goal'], 60)}" for r in rows]
    return "\n".join([f"{'ID':<{width}}  {'STATUS':<9}  FINDINGS  GOAL", *lines])


def _data(text: str) -> Any:
    return output.read_input(text.removeprefix("@")) if text == "-" or text.startswith("@") else text


def create(name: Id, data: Data, agent: Agent = None, wait: Wait = None) -> None:
    _act("create", name, _data(data), agent=agent, wait=wait)


def update(name: Id, data: Data = "{}", agent: Agent = None, wait: Wait = None) -> None:
    _act("update", name, _data(data), agent=agent, wait=wait)


def get(name: Id) -> None:
    _act("get", name)


def list_all(
    archived: Annotated[bool, switch("--all --archived", "Include archived work.")] = False,
    search: Annotated[str | None, option("WORDS", "Only those with these words, archived or not.")] = None,
) -> None:
    _act("list", None, {"archived": archived, "search": search})


def conclude(name: Id, status: Conclusion, reason: Reason = None) -> None:
    _act("conclude", name, {"as": status, "reason": reason}, wait=_NO_LIMIT)


def retract(name: Id, evidence: EvidenceId = None, reason: Reason = None) -> None:
    _act("retract", name, {"evidence": evidence, "reason": reason})


def block(name: Id, reason: Reason = None) -> None:
    _act("block", name, {"reason": reason})


def watch(
    job: Annotated[str, argument("JOB", "The name of the scheduled job.")],
    evidence: Annotated[str, option("JSON", "Evidence of what it produces; @FILE or - reads it.")],
    agent: Agent = None,
) -> None:
    _act("watch", job, {"evidence": _data(evidence)}, agent=agent)


def reopen(name: Id) -> None:
    _act("reopen", name)


def archive(name: Id) -> None:
    _act("archive", name)


def history(name: Id) -> None:
    events = hypothesis_json.history(open_app().auditor, name)
    lines = (
        f"{e['at']}  {e['kind']:<21} {e['actor']:<8} {one_line(json.dumps(e['data'], ensure_ascii=False), 200)}"
        for e in events
    )
    output.emit({"history": events}, lambda: "\n".join(lines))


def show_trends(window: Annotated[str, argument("[WINDOW]", "How far back, such as 7d or 4w.")] = "7d") -> None:
    app = open_app()
    with app.ledger.read() as tx:
        measured = measure(tx, read_window(window), app.config.alerts.zone)
    text = render(measured, most=20)
    output.emit(measured.to_json() | {"text": text}, text)
