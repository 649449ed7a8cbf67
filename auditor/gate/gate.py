"""The gate's interface for hosts. Every host calls the first five operations; the others are optional."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from leadline.auditor.auditor import Auditor
from leadline.auditor.claims.effects.receipts import receipts_of
from leadline.auditor.claims.effects.recorded_call import RecordedCall
from leadline.auditor.claims.judge_reply import Judgement
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.gate import (
    agent_record,
    coverage,
    deed_log,
    job_habits,
    promises,
    stages,
    tool_vetoes,
    turn_log,
    wording,
)
from leadline.auditor.gate.answer_judge import judge
from leadline.auditor.gate.host import Ability, Answer, Delivery, Host, JobRun
from leadline.auditor.gate.stages import GateEvent
from leadline.auditor.gate.transcript import PAUSE, Transcript
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.acts import CHANGES
from leadline.auditor.records.circles import OPERATORS
from leadline.auditor.records.reply import FOLLOW_UP_PREFIX, Reply, Speaker, Stage
from leadline.bridges.base.text import head_and_tail

_STARTS_KEPT, _LONGEST_PROMPT, _COMPARED, _LEAST_COMPARED = 200, 20_000, 40, 10
_LATELY, _LATELY_COUNT, _MOST_DEEDS = timedelta(minutes=5), 10, 2000


@dataclass
class _Start:
    """How a run began. It waits in memory, since a write to the ledger could hold up the agent's prompt."""

    prompt: str = ""
    last_call: str | None = None
    at: datetime | None = None
    deeds_shown: int = 0


def is_same_text(written: str, delivered: str) -> bool:
    """Tells whether a delivery is this text. A channel changes markup, adds a prefix and cuts it into parts."""
    first, second = (re.sub(r"[\W_]", "", text[:4000]) for text in (written, delivered))
    start = first[: min(_COMPARED, max(len(second), _LEAST_COMPARED))]
    return bool(start) and (start == second or (len(start) >= _LEAST_COMPARED and start in second))


class Gate:
    def __init__(self, auditor: Auditor, host: Host) -> None:
        self._auditor, self._host = auditor, host
        self._starts: dict[str, _Start] = {}

    def begin_turn(
        self, speaker: Speaker, prompt: str, last_call: str | None = None, *, at: datetime | None = None
    ) -> None:
        """Starts a turn or a revision. `last_call` is the conversation's latest: "" if none, None if unknown."""
        at = at or self._auditor.environment.clock()
        self._starts.setdefault(speaker.run, _Start(head_and_tail(prompt, _LONGEST_PROMPT), last_call, at))
        for oldest in list(self._starts)[:-_STARTS_KEPT]:
            self._starts.pop(oldest, None)
        self._tell(speaker.run, GateEvent.REVISION_BEGAN)

    def before_tool(self, speaker: Speaker, call: ToolCall) -> str | None:
        """Returns why the call must be refused, or None."""
        is_observing = self._auditor.settings.gate.mode == "observe"
        return None if is_observing else tool_vetoes.reason_to_refuse(self._auditor, speaker, call)

    def after_tool(self, speaker: Speaker, call_id: str, call: ToolCall | None, *, is_reply: bool = False) -> None:
        """Stores a call, and what it did. None stands for one that the gate refused.

        A call that `is_reply` only gave the agent's answer to whoever asked, which needs no receipt.
        """
        with self._auditor.ledger.write() as tx:
            self._store(tx, speaker, call_id, call, has_receipt=not is_reply)

    def catch_up(
        self,
        speaker: Speaker,
        calls: Sequence[ToolCall | None],
        bookmark: str,
        *,
        is_history: bool,
        reported: Collection[str],
    ) -> None:
        """Stores the calls of a host that tells of them only later. None stands for calls that are missing.

        The `bookmark` is stored with them, and says how far the host has got. What `is_history` gets no receipts.
        `reported` has words from the results of earlier calls whose delegates' calls are among these.
        """
        with self._auditor.ledger.write() as tx:
            transcript = Transcript(tx, speaker.session)
            for call in calls:
                if call:
                    self._store(tx, speaker, "", call, has_receipt=not is_history)
                else:
                    transcript.add_gap(speaker.run)
            for words in reported:
                transcript.mark_followed(words)
            transcript.add_bookmark(speaker.run, bookmark)

    def bookmark(self, session: str) -> str | None:
        with self._auditor.ledger.read() as tx:
            return Transcript(tx, session).bookmark()

    def _store(self, tx: Transaction, speaker: Speaker, name: str, call: ToolCall | None, *, has_receipt: bool) -> None:
        step = RecordedCall(0, call or ToolCall(), self._auditor.effects)
        traits = step.effect.traits if step.effect else frozenset()
        tried = {act.value for receipt in receipts_of(step) if receipt.is_attempt for act in receipt.acts & CHANGES}
        # The calls inside a wrapper are reported themselves.
        kept, start = None if "wrapper" in traits else call, self._starts.get(speaker.run)
        Transcript(tx, speaker.session).add(speaker.run, name, kept, speaker.agent, tried | (traits & {PAUSE}))
        if start:
            turn_log.begin(tx, self._auditor, speaker, start.prompt, start.at)
        if kept and has_receipt:
            deed_log.add(tx, speaker, step, start.prompt if start else "")

    def on_answer(self, speaker: Speaker, answer: Answer) -> str | None:
        """Judges an answer. Returns the challenge if the host should ask for another one."""
        auditor, start = self._auditor, self._starts.get(speaker.run)
        # A follow-up's answer is judged when it is passed on.
        is_read = bool(answer.text) and not speaker.run.startswith(FOLLOW_UP_PREFIX)
        with auditor.ledger.write() as tx:
            transcript, last_call = Transcript(tx, speaker.session), start.last_call if start else None
            turn_log.begin(tx, auditor, speaker, start.prompt if start else "", start.at if start else None)
            if missed := transcript.compare(speaker.run, answer.call_ids, after=last_call, saw_start=bool(start)):
                deed_log.add_missed(tx, speaker, missed)
            challenged = stages.of_run(tx, speaker.run, GateEvent.REVISED_TRULY)
            if is_read and not challenged:
                coverage.count(tx, auditor, speaker.agent, "read")
        if not is_read:
            return None
        prompt, stored = (start and start.prompt) or (challenged.prompt if challenged else ""), list[str]()
        late = partial(self._learn_late, stored, prompt)
        result = judge(auditor, self._host, speaker, [speaker.run], answer, prompt, late)
        with auditor.ledger.write() as tx:
            if earlier := stages.of_run(tx, speaker.run, GateEvent.REVISED_TRULY):
                agent_record.second_answer(tx, auditor, earlier, answer.text, result.claims)
                event = GateEvent.REVISED_FALSELY if earlier.false_claims else GateEvent.REVISED_TRULY
                stages.advance(tx, auditor, earlier, event)
                return None
            reply = agent_record.first_answer(tx, auditor, speaker, answer.text, prompt, result)
            turn_log.add_answer(tx, auditor, reply, answer.text)
            stored.append(reply.id)
            if reply.stage is not Stage.ASKED or answer.revision == "too late":
                return None
            if answer.revision == "sure":
                stages.advance(tx, auditor, reply, GateEvent.REVISION_BEGAN)
        return wording.challenge(reply, withheld=True) if Ability.REVISE in self._host.abilities else None

    def on_delivered(self, delivery: Delivery, sender: Speaker | None = None) -> None:
        """Notes that a message reached a chat. `sender` is given if no person waited for it, as with a job's."""
        with self._auditor.ledger.write() as tx:
            coverage.count(tx, self._auditor, delivery.agent, "delivered")
            for reply in tx.replies.live():
                if stages.expects(reply, GateEvent.DELIVERED) and _is_delivery_of(reply, delivery, sender):
                    if not reply.speaker.prompted:
                        # A job's turn has at best a rough address, and the delivery has the exact one.
                        rough = reply.speaker.chat
                        thread = rough.thread if rough and rough.is_same(delivery.chat) else None
                        reply.speaker.chat = delivery.chat.model_copy(update={"thread": delivery.chat.thread or thread})
                    stages.advance(tx, self._auditor, reply, GateEvent.DELIVERED)
            if replaced := _replaced_answer_in(tx, delivery):
                replaced.speaker.chat = replaced.speaker.chat or delivery.chat
                stages.advance(tx, self._auditor, replaced, GateEvent.FIRST_ANSWER_DELIVERED)
            if sender and not any(r.speaker.run == sender.run and r.false_claims for r in tx.replies.live()):
                promises.delivered(tx, sender.model_copy(update={"chat": delivery.chat}), delivery.text)

    def end_turn(self, run: str) -> None:
        with self._auditor.ledger.read() as tx:
            waits = stages.of_run(tx, run, GateEvent.TIMED_OUT)
        if waits:
            with self._auditor.ledger.write() as tx:
                if reply := stages.of_run(tx, run, GateEvent.TIMED_OUT):
                    reply.ended_at = tx.now
                    stages.save(tx, reply)

    def before_delivery(self, run: str, *, can_withhold: bool) -> Reply | None:
        """Returns the reply to act on in `hold` mode. The host cancels it if it is withheld, or else corrects it."""
        with self._auditor.ledger.write() as tx:
            live = (reply for reply in tx.replies.live()[::-1] if reply.speaker.run == run and reply.mode == "hold")
            reply = next(live, None)
            if not reply or not reply.speaker.chat or reply.speaker.chat.is_live or not reply.speaker.prompted:
                return None
            if reply.stage in (Stage.HELD, Stage.FOLLOWING):
                return reply if reply.withheld else None
            is_kept_whole = len(reply.text) < agent_record.LONGEST_HELD
            fits = can_withhold and is_kept_whole and Ability.WITHHOLD in self._host.abilities
            if reply.stage is Stage.ASKED and not fits:
                return None
            return reply if stages.advance(tx, self._auditor, reply, GateEvent.SENDING) else None

    def has_objected(self, speaker: Speaker) -> bool:
        """Tells whether any answer of this run was found false."""
        with self._auditor.ledger.read() as tx:
            replies = tx.replies.all(**{"speaker.run": speaker.run})
        return any(reply.held_against or reply.second_text is not None for reply in replies)

    def correction_to_show(self, run: str) -> str | None:
        """Ends a run's challenge, for a host that shows a correction with the last answer. Returns it if one is due."""
        reply = self._tell(run, GateEvent.SHOWN)
        return wording.correction(reply) if reply and reply.corrected else None

    def receipt_line(self, speaker: Speaker) -> str | None:
        """Returns the line to put under a reply, for what its turn has done since the last such line."""
        start = self._starts.get(speaker.run)
        if not start or not speaker.run:
            return None
        with self._auditor.ledger.read() as tx:
            logged = tx.deeds.of_run(speaker.run, _MOST_DEEDS)
        new, start.deeds_shown = logged[start.deeds_shown :], len(logged)
        # A job is the operators', but its report may go to any chat.
        is_private = speaker.circle == OPERATORS and speaker.prompted
        return wording.receipt_line([one.shown(to_operator=is_private) for one in new])

    def on_delegate(self, session: str, parent: str | None) -> None:
        with self._auditor.ledger.write() as tx:
            Transcript(tx, session).touch(parent=parent)
            tx.turns.set_parent(session, parent or "")

    def is_delegate(self, session: str) -> bool:
        with self._auditor.ledger.read() as tx:
            return Transcript(tx, session).is_delegate()

    def on_job_run(self, run: JobRun) -> None:
        if run.was_delivered is not None:
            self._tell(run.speaker.run, GateEvent.DELIVERED if run.was_delivered else GateEvent.NOT_DELIVERED)
        with self._auditor.ledger.write() as tx:
            turn_log.end_job_run(tx, self._auditor, run)
            job_habits.observe(tx, self._auditor, run)

    def on_fault(self, agent: str) -> None:
        """Counts a failed operation, after which a reply may have gone unread."""
        with self._auditor.ledger.write() as tx:
            coverage.count(tx, self._auditor, agent, "faults")

    def speaker_behind(self, run: str) -> Speaker | None:
        """Returns whose reply or promise a follow-up run is about. The host knows neither its chat nor its circle."""
        if not run.startswith(FOLLOW_UP_PREFIX):
            return None
        with self._auditor.ledger.read() as tx:
            reply = tx.replies.readable(run.removeprefix(FOLLOW_UP_PREFIX).partition("-")[0])
        return reply.speaker.model_copy(update={"run": run}) if reply else None

    def _tell(self, run: str, event: GateEvent) -> Reply | None:
        with self._auditor.ledger.read() as tx:
            waits = stages.of_run(tx, run, event)
        if waits:
            with self._auditor.ledger.write() as tx:
                if reply := stages.of_run(tx, run, event):
                    stages.advance(tx, self._auditor, reply, event)
                    return reply
        return None

    def _learn_late(self, stored: list[str], prompt: str, late: Judgement) -> None:
        with self._auditor.ledger.write() as tx:
            if not stored or not (reply := tx.replies.get(stored[0])) or reply.false_claims or reply.second_text:
                return
            if agent_record.late_verdicts(tx, reply, prompt, late):
                stages.advance(tx, self._auditor, reply, GateEvent.CONTRADICTED_LATE)
            else:
                stages.save(tx, reply)


def _replaced_answer_in(tx: Transaction, delivery: Delivery) -> Reply | None:
    recent = (reply for reply in tx.replies.latest(_LATELY_COUNT) if tx.now - reply.at < _LATELY)
    reply = next((r for r in recent if r.speaker.agent == delivery.agent and is_same_text(r.text, delivery.text)), None)
    if not (reply and reply.replaced and reply.held_against) or is_same_text(reply.second_text or "", delivery.text):
        return None
    return reply if not reply.speaker.chat or delivery.chat.is_same(reply.speaker.chat) else None


def _is_delivery_of(reply: Reply, delivery: Delivery, sender: Speaker | None) -> bool:
    speaker, is_same = reply.speaker, is_same_text(reply.second_text or reply.text, delivery.text)
    if speaker.agent != delivery.agent:
        return False
    if delivery.chat.is_same(speaker.chat):
        return is_same or (speaker.prompted and reply.ended_at is not None)
    # Where a job's report goes may be known only once it has gone.
    return is_same and not speaker.prompted and (not speaker.chat or bool(sender and sender.run == speaker.run))
