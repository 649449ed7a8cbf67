"""Judges an answer by its stored turn, the agent's earlier receipts and the operator's false alarms."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, partial

from leadline.auditor.claims.acts import Act
from leadline.auditor.claims.review import Review, review
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.context import Auditor
from leadline.auditor.evidence import Origin
from leadline.auditor.gate import precedents
from leadline.auditor.gate.host import Answer, Host, known_jobs
from leadline.auditor.gate.records import Speaker
from leadline.auditor.gate.transcript import Transcript, past_calls
from leadline.auditor.tasks.board import task_statuses


def judge(
    auditor: Auditor,
    host: Host,
    speaker: Speaker,
    runs: Sequence[str],
    answer: Answer,
    prompt: str,
    on_late: Callable[[Review], object] | None = None,
) -> Review:
    """`runs` are those that make up the turn."""
    with auditor.ledger.read() as tx:
        turn = Transcript(tx, speaker.session).turn(runs, answer.text, speaker.workspace)
    turn.prompt, turn.supplied, origin = prompt, answer.supplied, None
    if speaker.workspace:
        origin = Origin(agent=speaker.agent, workspace=speaker.workspace, files_elsewhere=speaker.files_elsewhere)
    statuses = cache(lambda: task_statuses(auditor, speaker.workspace))

    def past(act: Act, words: Collection[str]) -> list[ToolCall]:
        with auditor.ledger.read() as tx:
            return past_calls(tx, speaker.agent, runs, act, words)

    def jobs() -> list[str] | None:
        found = known_jobs(host)
        return None if found is None else [job.words for job in found if job.enabled]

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
            jobs=jobs,
            task_status=lambda task: statuses().get(task.lower()),
            past_calls=past,
            second_reader=partial(host.read, speaker.agent) if auditor.settings.gate.second_reader else None,
        )
    )
