"""Runs `leadline claims` and `leadline did`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from leadline.auditor.beads.statuses import status_lookup
from leadline.auditor.claims.judge_reply import Judgement, judge_reply
from leadline.auditor.claims.judges.case import TaskStatus
from leadline.auditor.claims.turn import read_turn
from leadline.auditor.ledger import pages
from leadline.auditor.records.evidence import VERDICT_MARKS
from leadline.auditor.reports import receipts
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import counted
from leadline.bridges.beads.folder import trackers_around
from leadline.plugin.chat import claims as chat_claims
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import Limit, argument, option
from leadline.plugin.cli.planner import decision
from leadline.plugin.hosts.installed import open_app

MAX_TURNS = 20_000
false_alarm = decision("false-alarm", "rN|'#N'", "The reply, or in quotes its incident, as `claims list` shows it.")


def check(file: Annotated[str, argument("FILE", "One turn as JSON, or an array; - reads standard input.")]) -> int:
    """It runs nothing and records nothing. Exits with 1 if the claim gate would challenge a reply ("hold")."""
    given = output.read_input(file)
    if isinstance(given, list) and len(given) > MAX_TURNS:
        raise LeadlineError(f"There are {len(given):,} turns; the limit is {MAX_TURNS:,}.")
    is_array = isinstance(given, list)
    turns = [read_turn(item, f"turns[{n}]") for n, item in enumerate(given)] if is_array else [read_turn(given)]
    app, judgements = open_app(), []
    judge = partial(judge_reply, effects=app.auditor.effects, world_seconds=None)
    with output.progress("Reviewing") as advance:
        for turn in turns:
            origin = app.origin(Path(turn.workspace).expanduser().absolute()) if turn.workspace else None
            status = _task_status(origin.workspace) if origin else None
            judgements.append(judge(turn, app.auditor.environment, origin, task_status=status))
            advance(len(judgements), len(turns))
    output.emit({"turns": [result.to_json() for result in judgements]}, lambda: _text(judgements))
    return output.FAILED if any(result.decision == "hold" for result in judgements) else 0


def _task_status(workspace: str) -> TaskStatus:
    return status_lookup(partial(trackers_around, Path(workspace)), trust_export=True)


def _text(judgements: list[Judgement]) -> str:
    lines = []
    for number, result in enumerate(judgements, 1):
        title = f"Turn {number}: " if len(judgements) > 1 else ""
        lines.append(f"{title}{result.decision} ({counted(len(result.claims), 'claim')})")
        lines += [f"{VERDICT_MARKS[c.verdict]} {c.verdict}: {c.kind}: {c.text}\n   {c.detail}" for c in result.claims]
    return "\n".join(lines) or "There were no turns to review."


def did(
    when: Annotated[str, argument("[WHEN]", "today, yesterday, a date, or a span such as 7d or 12h.")] = "today",
    agent: Annotated[str, option("NAME", "For this agent only.")] = "",
    chat: Annotated[str, option("NAME", "For this chat only: a part of its name, or its id.")] = "",
    job: Annotated[str, option("NAME", "For this scheduled job only: a part of its name, or its id.")] = "",
    limit: Limit = 500,
) -> None:
    """Receipts are kept from the moment that Leadline is set up. For the time before, there is `leadline scan`."""
    with (app := open_app()).ledger.read() as tx:
        found = receipts.find(tx, app.auditor, receipts.ReceiptQuery(when, agent, chat, job), limit)
    output.emit(found.to_json(), lambda: found.text("Narrow them, or raise --limit."))


def list_all() -> None:
    with (app := open_app()).ledger.read() as tx:
        found = pages.replies(tx, "contradicted", 1).items
    output.emit({"replies": [reply.public_json() for reply in found]}, lambda: chat_claims.objections(app))


def promises() -> None:
    with (app := open_app()).ledger.read() as tx:
        found = pages.promises(tx, "all", 1).items
    output.emit({"promises": [promise.public_json() for promise in found]}, lambda: chat_claims.promises(app))
