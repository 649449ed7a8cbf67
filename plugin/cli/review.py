"""`review-turn`: the claim gate's judgement, offline."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import counted
from leadline.plugin.cli import output

if TYPE_CHECKING:
    from leadline.auditor.claims.judge_reply import Judgement
    from leadline.auditor.claims.judges.case import TaskStatus

MAX_TURNS = 20_000
_MARKS = {"verified": "✅", "contradicted": "❌", "unverified": "❔"}


def review_turn(file: Annotated[str, typer.Argument(help="One turn or an array; - reads standard input.")]) -> int:
    """Judge what a reply claims, by its tool calls and its workspace. Runs nothing and records nothing."""
    from leadline.auditor.claims.judge_reply import judge_reply
    from leadline.auditor.claims.turn import read_turn
    from leadline.plugin.hosts.installed import open_app

    given = output.read_input(file)
    if isinstance(given, list) and len(given) > MAX_TURNS:
        raise LeadlineError(f"There are {len(given):,} turns; the limit is {MAX_TURNS:,}.")
    turns = (
        [read_turn(item, f"turns[{n}]") for n, item in enumerate(given)]
        if isinstance(given, list)
        else [read_turn(given)]
    )
    app, reviews = open_app(), []
    with output.progress("Reviewing") as advance:
        for turn in turns:
            origin = app.origin(Path(turn.workspace).expanduser().absolute()) if turn.workspace else None
            status = _task_status(origin.workspace) if origin else None
            environment, effects = app.auditor.environment, app.auditor.effects
            reviews.append(
                judge_reply(turn, environment, origin, effects=effects, world_seconds=None, task_status=status)
            )
            advance(len(reviews), len(turns))
    output.emit({"turns": [result.to_json() for result in reviews]}, lambda: _text(reviews))
    return output.FAILED if any(result.decision == "hold" for result in reviews) else 0


def _task_status(workspace: str) -> "TaskStatus":
    @cache
    def statuses() -> dict[str, str]:
        from leadline.bridges.beads.folder import has_beads
        from leadline.bridges.beads.tracker import Tracker

        if not has_beads(workspace):
            return {}
        snapshot = Tracker(workspace).snapshot()
        return {task.id.lower(): task.status for task in snapshot.tasks.values()}

    return lambda task: statuses().get(task.lower())


def _text(reviews: "list[Judgement]") -> str:
    lines = []
    for number, result in enumerate(reviews, 1):
        title = f"Turn {number}: " if len(reviews) > 1 else ""
        lines.append(f"{title}{result.decision} ({counted(len(result.claims), 'claim')})")
        lines += [f"{_MARKS[c.verdict]} {c.verdict}: {c.kind}: {c.text}\n   {c.detail}" for c in result.claims]
    return "\n".join(lines) or "There were no turns to review."


def register(cli: typer.Typer) -> None:
    cli.command("review-turn", rich_help_panel="Checking")(review_turn)
