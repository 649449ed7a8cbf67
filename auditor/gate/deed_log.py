"""Logs what each tool call did, for receipts."""

import re

from leadline.auditor.claims.effects.deeds import deeds_of
from leadline.auditor.claims.effects.record import join_background_calls
from leadline.auditor.claims.effects.recorded_call import CallRole, RecordedCall
from leadline.auditor.gate.transcript import Transcript
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.circles import OPERATORS
from leadline.auditor.records.deed import LoggedDeed
from leadline.auditor.records.reply import Speaker
from leadline.bridges.base.spelling import fold_spelling

_SEARCHED_FOR_A_START = 60
_WORD = re.compile(r"[^\s,\"()]+")


def add(tx: Transaction, speaker: Speaker, call: RecordedCall, prompt: str) -> None:
    """Logs a call that has just been stored."""
    transcript = Transcript(tx, speaker.session)
    if call.role is CallRole.PROCESS:
        # A command that ran in the background is logged again when it ends, with its result.
        calls = transcript.latest_calls(_SEARCHED_FOR_A_START)
        call = RecordedCall(0, join_background_calls(calls, len(calls) - 1)[-1], call.effects)
    if not (deeds := deeds_of(call)):
        return
    where = {"chat": speaker.chat.key if speaker.chat else "", "place": speaker.place, "job": speaker.job or ""}
    # A delegate works for the chat or job that started it, and its prompt is not that person's own.
    if run := transcript.starting_run():
        starts = (one for one in tx.deeds.of_run(run, 1) if speaker.circle in (one.circle, OPERATORS))
        where |= next((one.model_dump(include=set(where)) for one in starts), {})
    where |= {"agent": speaker.agent, "session": speaker.session, "run": speaker.run, "circle": speaker.circle}
    asked = "" if transcript.is_delegate() or not speaker.prompted else fold_spelling(prompt)
    for deed in deeds:
        words = _WORD.findall(fold_spelling(deed.target.removeprefix("to ")))
        tx.deeds.add(LoggedDeed(at=tx.now, deed=deed, was_named=all(word in asked for word in words), **where))
