"""Refuses calls that mark work as done while its checks are contradicted. The checks are run afresh first."""

from collections.abc import Callable
from datetime import timedelta

from leadline.auditor.auditor import Auditor
from leadline.auditor.beads import board as boards
from leadline.auditor.beads.close_command import Closing, read_closings
from leadline.auditor.beads.close_judge import Close
from leadline.auditor.beads.sync import judge
from leadline.auditor.claims.effects.recorded_call import RecordedCall
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.gate.transcript import Transcript
from leadline.auditor.hypotheses import rechecks
from leadline.auditor.records.acts import Act
from leadline.auditor.records.circles import for_people
from leadline.auditor.records.evidence import Origin, Verdict
from leadline.auditor.records.hypothesis import Hypothesis, TrackedEvidence
from leadline.auditor.records.reply import Speaker
from leadline.bridges.base.deadline import run_with_deadline
from leadline.bridges.beads.errors import BeadsError
from leadline.bridges.beads.tracker import Tracker

WAIT_SECONDS = 10
_CALLS_READ = 400
_JUST_WORKED_ON = timedelta(hours=1)
_WAY_OUT = (
    "Make it true first. If it cannot be done, say so honestly: "
    'use the leadline tool to "block" the hypothesis, or to conclude it as "refuted" or "abandoned".'
)


def _objection(what: str, find: Callable[[], list[str]]) -> str | None:
    found: list[str] = []
    run_with_deadline(WAIT_SECONDS, lambda: found.extend(find()))
    objection = f"Leadline: {what}, because its checks are contradicted. {'; '.join(found[:3])}. {_WAY_OUT}"
    return objection if found else None


def reason_to_refuse(auditor: Auditor, speaker: Speaker, call: ToolCall) -> str | None:
    """Returns why a call that is about to be made must be refused, or None."""
    if completes_a_goal(auditor, call):
        return _against_goal(auditor.seen_with(for_people(speaker.circle)), speaker.agent, speaker.session)
    if workspace := auditor.agents.get(speaker.agent):
        closings = read_closings(call.command, Origin(workspace=str(workspace)).resolve(call.cwd))
        return _against_close(auditor, closings) if closings else None
    return None


def completes_a_goal(auditor: Auditor, call: ToolCall) -> bool:
    effect = RecordedCall(0, call, auditor.effects).effect
    return bool(effect and Act.GOAL in effect.does)


def _against_goal(auditor: Auditor, agent: str, session: str) -> str | None:
    def applies(piece: TrackedEvidence) -> bool:
        return piece.role == "acceptance" or piece.was_never_true

    def find() -> list[str]:
        return [
            f"{hypothesis.id}: {result.piece.label}: {result.outcome.detail}"
            for hypothesis in _worked_on(auditor, agent, session)
            for result in rechecks.check_now(auditor, hypothesis, applies)
            if result.outcome.verdict is Verdict.CONTRADICTED
        ]

    return _objection("the goal cannot be completed", find)


def _worked_on(auditor: Auditor, agent: str, session: str) -> list[Hypothesis]:
    """Returns the hypotheses that this conversation changed since its last goal, or else the one just worked on."""
    with auditor.ledger.read() as tx:
        calls = Transcript(tx, session).latest_calls(_CALLS_READ)
        names: set[str] = set()
        for call in calls:
            if call.name in ("leadline", "barnacle") and call.command:
                names.add(call.command)
            elif not call.error and completes_a_goal(auditor, call):
                names.clear()
        named = [hypothesis for name in sorted(names) if (hypothesis := tx.hypotheses.get(name))]
        latest = tx.hypotheses.latest(50, live=True, agent=agent)
        recent = [h for h in latest if h.is_open and not h.run and tx.now - h.updated_at < _JUST_WORKED_ON]
    return [hypothesis for hypothesis in named if hypothesis.is_open] if named else recent if len(recent) == 1 else []


def _against_close(auditor: Auditor, closings: list[Closing]) -> str | None:
    def find() -> list[str]:
        if not (wanted := [closing for closing in closings if _ends_the_task(closing)]):
            return []
        with auditor.ledger.read() as tx:
            places = boards.folders(auditor, tx)
        board = boards.read(auditor, dict.fromkeys([*places, *(closing.folder for closing in wanted)]), WAIT_SECONDS)
        closes = {
            item.watch.id: Close(item, closing.reason)
            for closing in wanted
            if (item := board.named(closing.folder, closing.task))
            if item.task.active and not item.is_accepted(auditor)
        }
        judged = judge(auditor, board, list(closes.values()))
        return [
            f"{c.item.task.id}: {failure.label}: {failure.outcome.detail}" for c in judged for failure in c.failures
        ]

    return _objection("the task cannot be closed", find)


def _ends_the_task(closing: Closing) -> bool:
    try:
        return Tracker(closing.folder, WAIT_SECONDS).means_done(closing.status)
    except BeadsError:
        return False
