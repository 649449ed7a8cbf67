"""Judges an answer by its stored turn, the agent's earlier receipts and the operator's false alarms."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, partial

from leadline.auditor.auditor import Auditor
from leadline.auditor.beads.board import folders_near
from leadline.auditor.beads.statuses import status_lookup
from leadline.auditor.claims import shown
from leadline.auditor.claims.judge_reply import Judgement, judge_reply
from leadline.auditor.claims.turn import ToolCall, Turn
from leadline.auditor.gate import false_alarms
from leadline.auditor.gate.host import Answer, Host, ScheduledJob, known_jobs
from leadline.auditor.gate.transcript import Transcript, past_calls
from leadline.auditor.gate.wording import without_challenge
from leadline.auditor.records.acts import Act
from leadline.auditor.records.evidence import Origin, Verdict
from leadline.auditor.records.reply import Speaker


def judge(
    auditor: Auditor,
    host: Host,
    speaker: Speaker,
    runs: Sequence[str],
    answer: Answer,
    prompt: str,
    on_late: Callable[[Judgement], object] | None = None,
) -> Judgement:
    """Judges an answer by the calls of `runs`, which make up its turn."""
    with auditor.ledger.read() as tx:
        turn = Transcript(tx, speaker.session).turn(runs, answer.text, speaker.workspace)
        turn.asked_at = logged.at if speaker.run and (logged := tx.turns.of(speaker)) else None
    turn.prompt, turn.supplied, origin = prompt, answer.supplied, None
    if speaker.workspace:
        origin = Origin(agent=speaker.agent, workspace=speaker.workspace, files_elsewhere=speaker.files_elsewhere)

    def past(act: Act, words: Collection[str]) -> list[ToolCall]:
        with auditor.ledger.read() as tx:
            return past_calls(tx, speaker.agent, runs, act, words)

    stored_jobs = cache(lambda: known_jobs(host))

    def jobs() -> list[str] | None:
        found = stored_jobs()
        return None if found is None else [job.words for job in found if job.enabled]

    def weighed(result: Judgement) -> Judgement:
        if answer.ever_shown:
            result = shown.excuse(result, with_supplied, map(without_challenge, answer.shown))
        scheduled = [c for c in result.claims if c.kind == Act.SCHEDULE and c.verdict is Verdict.VERIFIED]
        if scheduled and _report_elsewhere(stored_jobs() or [], turn, speaker):
            doubt = "the job that was made reports to another chat"
            result.claims = [c.withdrawn(doubt, None) if c in scheduled else c for c in result.claims]
        with auditor.ledger.read() as tx:
            result.claims = false_alarms.excused(tx, speaker.agent, result.claims, result.unexplained)
        return result

    def with_supplied() -> Judgement:
        texts = map(without_challenge, answer.ever_shown() if answer.ever_shown else ())
        return judge_turn(turn.model_copy(update={"supplied": shown.supplied(answer.text, texts)}))

    judge_turn = partial(
        judge_reply,
        environment=auditor.environment,
        origin=origin,
        effects=auditor.effects,
        jobs=jobs,
        task_status=status_lookup(partial(folders_near, auditor, speaker.workspace), trust_export=False),
        past_calls=past if speaker.remembers else None,
    )
    has_second_reader = auditor.settings.gate.second_reader and speaker.is_reachable
    result = judge_turn(
        turn,
        on_late=on_late and (lambda late: on_late(weighed(late))),
        second_reader=partial(host.read, speaker.agent) if has_second_reader else None,
    )
    return weighed(result)


def _report_elsewhere(jobs: Sequence[ScheduledJob], turn: Turn, speaker: Speaker) -> bool:
    """Tells whether every job that this turn's results name reports to a chat other than the one that asked."""
    named = [job for job in jobs if any(job.id in call.output for call in turn.tool_calls[turn.turn_from :])]
    return bool(speaker.chat and named) and all(job.chat and not job.chat.is_same(speaker.chat) for job in named)
