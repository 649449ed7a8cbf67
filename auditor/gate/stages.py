"""The stages of a challenged reply, as one table of (stage, event) to (stage, action). Other pairs do nothing."""

from collections.abc import Callable
from enum import Enum, auto

from leadline.auditor.auditor import Auditor
from leadline.auditor.gate import agent_record, instant_alerts, promises, wording
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.reply import Outgoing, Reply, Stage
from leadline.bridges.channels.telegram.split import split_text

Action = Callable[[Transaction, Auditor, Reply], None]
_PIECE = 3000


class GateEvent(Enum):
    REVISION_BEGAN = auto()
    REVISED_TRULY = auto()
    REVISED_FALSELY = auto()
    SENDING = auto()
    """The host is about to send the answer, and lets the gate stop or change it."""
    DELIVERED = auto()
    FIRST_ANSWER_DELIVERED = auto()
    """The first answer went out although it was replaced, as when a host passes on a delegate's own words."""
    NOT_DELIVERED = auto()
    SHOWN = auto()
    """The host shows this answer as the turn's last, together with any correction."""
    TIMED_OUT = auto()
    CONTRADICTED_LATE = auto()
    FOLLOW_UP_BEGAN = auto()
    FOLLOW_UP_ANSWERED = auto()
    STOOD_BY_IT = auto()
    NO_ANSWER = auto()
    """The agent cannot be asked, or its follow-up run failed or was silent."""


def _withhold(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    reply.withheld = True


def _release(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    reply.withheld, reply.replaced = False, True


def _correct_after_all(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    reply.replaced = False
    _queue(reply, "", is_corrected=True)
    if not reply.false_claims:
        _queue(reply, reply.second_text or "", is_corrected=False)


def _correct_if_sure(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    if not reply.is_in_doubt:
        _queue(reply, "", is_corrected=True)


def _note_corrected(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    reply.corrected = True


def _correct_nowhere(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    """Sends no correction, because nobody saw the answer."""
    reply.speaker.chat = None


def _pass_on(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    second = reply.second_text or ""
    if not reply.speaker.prompted:
        # A job's chat gets no second report, only word of what was false in the first.
        if reply.held_against:
            _queue(reply, "", is_corrected=True)
            instant_alerts.false_claim(tx, auditor, reply)
        return
    excused = (claim.text.rstrip("…") for claim in reply.claims if claim.verdict is Verdict.UNVERIFIED)
    if reply.withheld and not reply.held_against and not any(quote in second for quote in excused):
        # The agent only said "that was a draft", and the user has yet to get the draft.
        _queue(reply, reply.text, is_corrected=False)
    _queue(reply, second, is_corrected=bool(reply.false_claims))
    reply.withheld = False


def _let_stand(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    if reply.promise:
        promises.stood_by(tx, auditor, reply.promise)
        return
    agent_record.take_back(reply)
    promises.read_answer(tx, auditor, reply.speaker, reply.text, reply.prompt)
    _go_without_answer(tx, auditor, reply)


def _go_without_answer(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    if reply.promise:
        promises.record_broken(tx, auditor, reply.promise, "the agent was woken and gave no answer")
    elif reply.speaker.prompted:
        if reply.withheld:
            _queue(reply, reply.text, is_corrected=bool(reply.false_claims) and not reply.is_in_doubt)
        # No later message can reach that conversation, and nobody may be watching it.
        if not reply.speaker.is_reachable and not reply.is_in_doubt:
            instant_alerts.false_claim(tx, auditor, reply)
    elif reply.false_claims:
        # Nobody is in that conversation to notice, so even a doubt is told. An answer that never went out stays unsent.
        if reply.is_in_doubt:
            agent_record.hold_against(tx, reply)
            _queue(reply, "", is_corrected=not reply.withheld)
        instant_alerts.false_claim(tx, auditor, reply)
    reply.withheld = False


def _show_unasked(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    reply.corrected = not (reply.is_in_doubt and reply.speaker.prompted)
    _go_without_answer(tx, auditor, reply)


def _queue(reply: Reply, text: str, *, is_corrected: bool) -> None:
    *first, last = split_text(text, _PIECE) or [""]
    correction = wording.correction(reply) if is_corrected and not reply.false_alarm_by else ""
    if reply.speaker.chat and reply.speaker.is_reachable and (last or correction):
        reply.outgoing += [*(Outgoing(text=piece) for piece in first), Outgoing(text=last, correction=correction)]


TABLE: dict[tuple[Stage, GateEvent], tuple[Stage, Action | None]] = {
    (Stage.ASKED, GateEvent.REVISION_BEGAN): (Stage.REVISING, _withhold),
    (Stage.ASKED, GateEvent.REVISED_TRULY): (Stage.DONE, _release),
    (Stage.ASKED, GateEvent.REVISED_FALSELY): (Stage.REVISED_FALSELY, _release),
    (Stage.ASKED, GateEvent.SENDING): (Stage.HELD, _withhold),
    (Stage.ASKED, GateEvent.DELIVERED): (Stage.FOLLOW_UP, _correct_if_sure),
    (Stage.ASKED, GateEvent.TIMED_OUT): (Stage.FOLLOW_UP, _correct_if_sure),
    (Stage.ASKED, GateEvent.NOT_DELIVERED): (Stage.FOLLOW_UP, _correct_nowhere),
    (Stage.ASKED, GateEvent.SHOWN): (Stage.DONE, _show_unasked),
    (Stage.REVISING, GateEvent.SHOWN): (Stage.DONE, _show_unasked),
    (Stage.REVISING, GateEvent.REVISED_TRULY): (Stage.DONE, _release),
    (Stage.REVISING, GateEvent.REVISED_FALSELY): (Stage.REVISED_FALSELY, _release),
    (Stage.REVISING, GateEvent.TIMED_OUT): (Stage.HELD, None),
    (Stage.REVISED_FALSELY, GateEvent.SENDING): (Stage.CORRECTING, None),
    (Stage.REVISED_FALSELY, GateEvent.SHOWN): (Stage.DONE, _note_corrected),
    (Stage.REVISED_FALSELY, GateEvent.DELIVERED): (Stage.DONE, _correct_if_sure),
    (Stage.REVISED_FALSELY, GateEvent.TIMED_OUT): (Stage.DONE, _correct_if_sure),
    (Stage.REVISED_FALSELY, GateEvent.NOT_DELIVERED): (Stage.DONE, None),
    (Stage.CORRECTING, GateEvent.DELIVERED): (Stage.DONE, _note_corrected),
    (Stage.CORRECTING, GateEvent.TIMED_OUT): (Stage.DONE, None),
    (Stage.CORRECTING, GateEvent.NOT_DELIVERED): (Stage.DONE, None),
    (Stage.HELD, GateEvent.FOLLOW_UP_BEGAN): (Stage.FOLLOWING, None),
    (Stage.HELD, GateEvent.NO_ANSWER): (Stage.DONE, _go_without_answer),
    (Stage.FOLLOW_UP, GateEvent.FOLLOW_UP_BEGAN): (Stage.FOLLOWING, None),
    (Stage.FOLLOW_UP, GateEvent.NO_ANSWER): (Stage.DONE, _go_without_answer),
    (Stage.FOLLOWING, GateEvent.FOLLOW_UP_ANSWERED): (Stage.DONE, _pass_on),
    (Stage.FOLLOWING, GateEvent.STOOD_BY_IT): (Stage.DONE, _let_stand),
    (Stage.FOLLOWING, GateEvent.NO_ANSWER): (Stage.DONE, _go_without_answer),
    (Stage.DONE, GateEvent.FIRST_ANSWER_DELIVERED): (Stage.DONE, _correct_after_all),
    (Stage.DONE, GateEvent.CONTRADICTED_LATE): (Stage.FOLLOW_UP, _correct_if_sure),
}


def expects(reply: Reply, event: GateEvent) -> bool:
    return (reply.stage, event) in TABLE


def advance(tx: Transaction, auditor: Auditor, reply: Reply, event: GateEvent) -> bool:
    """Applies an event and saves the reply. Returns False if the event means nothing at this stage."""
    if not expects(reply, event):
        return False
    stage, action = TABLE[reply.stage, event]
    if action:
        action(tx, auditor, reply)
    reply.stage, reply.since = stage, tx.now
    if stage is Stage.DONE:
        reply.prompt = ""
    save(tx, reply)
    return True


def save(tx: Transaction, reply: Reply) -> None:
    tx.replies.save(reply, events.Saved(kind="reply.moved", stage=reply.stage))


def of_run(tx: Transaction, run: str, event: GateEvent) -> Reply | None:
    """Returns the run's latest reply that waits for this event."""
    return next((r for r in tx.replies.live()[::-1] if run and r.speaker.run == run and expects(r, event)), None)
