"""Judges an answer by its stored turn, the agent's earlier receipts and the operator's false alarms."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache

from leadline.auditor.claims.acts import Act
from leadline.auditor.claims.judges.case import Jobs
from leadline.auditor.claims.readers.model_reader import Complete
from leadline.auditor.claims.review import Review, review
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.context import Auditor
from leadline.auditor.evidence import Origin
from leadline.auditor.gate import precedents
from leadline.auditor.gate.records import Speaker
from leadline.auditor.gate.transcript import Transcript, past_calls
from leadline.auditor.tasks.board import task_statuses


@dataclass(frozen=True)
class Aids:
    """What the host can add to the judging of an answer."""

    jobs: Jobs | None = None
    second_reader: Complete | None = None
    supplied: str | None = None
    """As in `Turn`."""


def judge(
    auditor: Auditor,
    speaker: Speaker,
    runs: Sequence[str],
    text: str,
    prompt: str,
    aids: Aids,
    on_late: Callable[[Review], object] | None = None,
) -> Review:
    """`runs` are those that make up the turn."""
    with auditor.ledger.read() as tx:
        turn = Transcript(tx, speaker.session).turn(runs, text, speaker.workspace)
    turn.prompt, turn.supplied, origin = prompt, aids.supplied, None
    if speaker.workspace:
        origin = Origin(agent=speaker.agent, workspace=speaker.workspace, files_elsewhere=speaker.files_elsewhere)
    statuses = cache(lambda: task_statuses(auditor, speaker.workspace))

    def past(act: Act, words: Collection[str]) -> list[ToolCall]:
        with auditor.ledger.read() as tx:
            return past_calls(tx, speaker.agent, runs, act, words)

    def with_precedents(result: Review) -> Review:
        with auditor.ledger.read() as tx:
            result.claims = precedents.excused(tx, speaker.agent, result.claims, result.unexplained)
        return result

    return with_precedents(
        review(
            turn,
            auditor.environment,
            origin,
            effects=auditor.effects,
            on_late=on_late and (lambda late: on_late(with_precedents(late))),
            jobs=aids.jobs,
            task_status=lambda task: statuses().get(task.lower()),
            past_calls=past,
            second_reader=aids.second_reader if auditor.settings.gate.second_reader else None,
        )
    )
