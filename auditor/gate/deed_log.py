"""Logs what each tool call did, for receipts, under the chat or job that asked for it."""

import re

from leadline.auditor.claims.effects.deeds import HANDING_OVER, deeds_of
from leadline.auditor.claims.effects.record import background_id, join_background_calls
from leadline.auditor.claims.effects.recorded_call import CallRole, RecordedCall
from leadline.auditor.gate.transcript import Transcript
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.acts import Act
from leadline.auditor.records.circles import OPERATORS
from leadline.auditor.records.deed import Deed, LoggedDeed
from leadline.auditor.records.reply import Speaker
from leadline.bridges.base.document import Json
from leadline.bridges.base.spelling import fold_spelling
from leadline.bridges.base.text import counted

_SEARCHED_FOR_A_START = 60
_WORD = re.compile(r"[^\s,\"()]+")
_PLACE = {"circle", "chat", "place", "job"}


def add(tx: Transaction, speaker: Speaker, call: RecordedCall, prompt: str) -> None:
    """Logs a call that has just been stored."""
    transcript, where = Transcript(tx, speaker.session), _where(speaker)
    at = min(call.raw.at or tx.now, tx.now)
    if call.role is CallRole.PROCESS:
        # A command that ran in the background is logged again when it ends, which may be in another person's turn.
        calls = transcript.latest_calls(_SEARCHED_FOR_A_START)
        polled = next((name for name in map(background_id, calls) if name and name in call.request), None)
        call = RecordedCall(0, join_background_calls(calls, len(calls) - 1)[-1], call.effects)
        if polled and (run := transcript.run_that_started(polled)) != speaker.run:
            starts = (one.model_dump(include={*_PLACE, "run"}) for one in tx.deeds.of_run(run or "", 1))
            where, prompt = where | next(starts, {"circle": OPERATORS, "run": ""}), ""
    if not (deeds := deeds_of(call)):
        return
    if run := transcript.run_that_started_it():
        handovers = [one for one in tx.deeds.of_run(run, _SEARCHED_FOR_A_START) if one.deed.words == HANDING_OVER]
        where |= next((one.model_dump(include=_PLACE) for one in handovers), {})
    # Only a person's own request shows what that chat already knows.
    asked = "" if transcript.is_delegate() or not speaker.prompted else fold_spelling(prompt)
    for deed in deeds:
        tx.deeds.add(LoggedDeed(at=at, deed=deed, named=_named(deed.target, asked), **where))


def add_missed(tx: Transaction, speaker: Speaker, count: int) -> None:
    """Logs that the host knows of calls that Leadline was not shown, so that the list does not pass for whole."""
    deed = Deed(act=Act.RUN, words=f"{counted(count, 'tool call')} that Leadline did not see", state="unknown")
    if all(one.deed != deed for one in tx.deeds.of_run(speaker.run, _SEARCHED_FOR_A_START)):
        tx.deeds.add(LoggedDeed(at=tx.now, deed=deed, **_where(speaker)))


def _where(speaker: Speaker) -> Json:
    own = speaker.model_dump(include={"agent", "session", "run", "circle", "place"})
    return own | {"chat": speaker.chat.key if speaker.chat else "", "job": speaker.job or ""}


def _named(target: str, asked: str) -> str:
    """Returns the target if the request has all of it, or else without its folders and its domains if it has that."""
    for form in (target, re.sub(r"(?<=\w)@[\w.-]+|[^\s(]*/", "", target)):
        words = _WORD.findall(fold_spelling(form.removeprefix("to ")))
        if all(re.search(rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", asked) for word in words):
            return form
    return "to an address that was not named" if target.startswith("to ") and asked else ""
