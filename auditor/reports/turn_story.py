"""Gathers all that is known of one turn: what was asked and said, what was done, and what came of it."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from leadline.auditor.auditor import Auditor
from leadline.auditor.claims.effects.deeds import deeds_of
from leadline.auditor.claims.effects.record import join_background_calls
from leadline.auditor.claims.effects.recorded_call import RecordedCall
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.gate.transcript import Transcript, calls_numbered, turns_recording
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.deed import Deed, folded
from leadline.auditor.records.incident import Incident
from leadline.auditor.records.judged_claim import JudgedClaim
from leadline.auditor.records.logged_turn import LoggedTurn
from leadline.auditor.records.reply import Promise, Reply, Speaker

_MOST_DELEGATES, _MOST_DEEDS = 20, 200


@dataclass(frozen=True)
class ToldAnswer:
    text: str
    claims: list[JudgedClaim]
    reply: Reply | None = None
    is_second: bool = False


@dataclass(frozen=True)
class ToldCall:
    call: ToolCall
    deeds: list[Deed]
    has_failed: bool
    origin: str = ""
    """Where it was made, if not in the turn's own run."""
    hypothesis: str | None = None
    """For a call of Leadline's own tool, what it was about."""


@dataclass(frozen=True)
class TurnStory:
    turn: LoggedTurn
    answers: list[ToldAnswer]
    calls: list[ToldCall]
    calls_left_out: int
    deeds: list[Deed]
    """The receipts that no stored call accounts for, such as that some calls were missed."""
    promises: list[Promise]
    incidents: list[Incident]


@dataclass(frozen=True)
class TurnGlance:
    """A turn as one row of a list."""

    turn: LoggedTurn
    said: str
    verdicts: Counter[str]
    did: list[str]
    calls: int


def tell(tx: Transaction, auditor: Auditor, turn: LoggedTurn, most_calls: int) -> TurnStory:
    """If there are more calls than `most_calls`, it keeps those that decided a claim, and then the latest."""
    replies, promises = replies_of(tx, turn), tx.promises.all(**_spoken_in(turn)) if turn.run else []
    answers = _answers(turn, replies)
    deciding = {number for answer in answers for claim in answer.claims for number in claim.calls}
    calls = _calls(tx, turn, replies, deciding)
    room = max(most_calls, len(deciding))
    kept = sorted(calls, key=lambda pair: (pair[0].number in deciding, pair[0].number))[-room:]
    told = [_told(tx, call, origin, auditor) for call, origin in sorted(kept, key=lambda pair: pair[0].number or 0)]
    logged = (
        [one.deed for one in tx.deeds.of_run(turn.run, _MOST_DEEDS) if one.session == turn.session] if turn.run else []
    )
    unaccounted = [deed for deed in logged if not calls or "did not see" in deed.words]
    return TurnStory(
        turn, answers, told, len(calls) - len(kept), unaccounted, promises, _incidents(tx, turn, replies, promises)
    )


def glance(tx: Transaction, turn: LoggedTurn) -> TurnGlance:
    replies = replies_of(tx, turn)
    runs = [(one.session, one.run) for one in (turn, *tx.turns.delegates_of(turn, _MOST_DELEGATES)) if one.run]
    deeds = [one.deed for session, run in runs for one in tx.deeds.of_run(run, _MOST_DEEDS) if one.session == session]
    said = turn.words.answers[-1].text if turn.words.answers else replies[-1].text if replies else ""
    verdicts = Counter(claim.verdict.value for reply in replies for claim in reply.counted_claims)
    calls = sum(len(Transcript(tx, session).calls_of(run)) for session, run in runs)
    return TurnGlance(turn, said, verdicts, folded(sorted(deeds, key=lambda deed: deed.rank)), calls)


def recording_turns(tx: Transaction, hypothesis: str, until: datetime) -> list[LoggedTurn]:
    speakers = (Speaker(session=session, run=run) for session, run in turns_recording(tx, hypothesis, until))
    return [turn for speaker in speakers if (turn := turn_of(tx, speaker))]


def replies_of(tx: Transaction, turn: LoggedTurn) -> list[Reply]:
    return tx.replies.all(**_spoken_in(turn)) if turn.run else []


def turn_behind(tx: Transaction, incident: Incident) -> LoggedTurn | None:
    kind, _, name = incident.subject.partition(" ")
    if incident.turn:
        return tx.turns.get(incident.turn)
    source = tx.replies.readable(name) if kind == "reply" else tx.promises.readable(name) if kind == "promise" else None
    return turn_of(tx, source.speaker) if source else tx.turns.latest_of_job(name) if kind == "job" else None


def turn_of(tx: Transaction, speaker: Speaker) -> LoggedTurn | None:
    return tx.turns.of(speaker) if speaker.run else None


def _spoken_in(turn: LoggedTurn) -> dict[str, str | None]:
    return {"speaker.run": turn.run, "speaker.session": turn.session or None}


def _answers(turn: LoggedTurn, replies: list[Reply]) -> list[ToldAnswer]:
    """Takes each text from the log, which has more of it than the reply's own record, for as long as it is there."""
    by_id = {reply.id: reply for reply in replies}
    said = [(answer.text, by_id.pop(answer.reply, None)) for answer in turn.words.answers]
    answers = []
    for text, reply in (*said, *((reply.text, reply) for reply in by_id.values())):
        if text:
            answers.append(ToldAnswer(text, reply.claims if reply else [], reply))
        if reply and reply.second_text is not None:
            answers.append(ToldAnswer(reply.second_text, reply.second_claims, reply, is_second=True))
    return answers


def _calls(tx: Transaction, turn: LoggedTurn, replies: list[Reply], deciding: set[int]) -> list[tuple[ToolCall, str]]:
    runs = [(turn.session, turn.run, "")] * bool(turn.run)
    runs += [(turn.session, reply.follow_up_run, "when asked again") for reply in replies]
    runs += [(one.session, one.run, "by a sub-agent") for one in tx.turns.delegates_of(turn, _MOST_DELEGATES)]
    calls = []
    for session, run, origin in runs:
        own = Transcript(tx, session).calls_of(run)
        calls += [(call, origin) for call in join_background_calls(own, 0)]
    elsewhere = calls_numbered(tx, deciding - {call.number for call, _ in calls if call.number})
    return calls + [(call, "in another turn") for call in elsewhere]


def _told(tx: Transaction, call: ToolCall, origin: str, auditor: Auditor) -> ToldCall:
    recorded, about = RecordedCall(0, call, auditor.effects), None
    with suppress(ValueError, KeyError, TypeError):
        about = tx.hypotheses.id_like(str(json.loads(call.params)["id"])) if call.name == "leadline" else None
    return ToldCall(call, deeds_of(recorded), recorded.failed, origin, about)


def _incidents(tx: Transaction, turn: LoggedTurn, replies: list[Reply], promises: list[Promise]) -> list[Incident]:
    found = tx.incidents.each(reply.incident for reply in replies if reply.incident)
    for promise in (promise for promise in promises if promise.state == "broken"):
        found += tx.incidents.all(subject=f"promise {promise.id}")
    of_job = tx.incidents.all(subject=f"job {turn.job}") if turn.job else []
    return list({one.id: one for one in (*found, *(one for one in of_job if one.turn == turn.number))}.values())
