"""`/planner claims` and `/planner promises`."""

from leadline.auditor.claims.judged import JudgedClaim
from leadline.auditor.evidence import Verdict
from leadline.auditor.gate.records import Reply
from leadline.auditor.incidents.wording import capped
from leadline.bridges.text import counted, duration, one_line
from leadline.plugin.app import App

_LOOKED_AT, _SHOWN = 300, 8


def objections(app: App) -> str:
    with app.ledger.read() as tx:
        found = [(reply, claim) for reply in tx.replies.latest(_LOOKED_AT) for claim in _first_false(reply)]
    if not found:
        return f"The gate ({app.config.gate.mode}) has objected to no recent reply."
    lines = [
        f"r{reply.id} {reply.speaker.agent}, {duration(tx.now - reply.at)} ago, {ending(reply)}\n"
        f'"{one_line(claim.text, 70)}" → {one_line(claim.observed, 80)}'
        for reply, claim in found[:_SHOWN]
    ]
    return "\n\n".join(
        ["Replies that the record contradicted", *lines, "If the gate was wrong: /planner false-alarm rN"]
    )


def _first_false(reply: Reply) -> list[JudgedClaim]:
    return [claim for claim in (*reply.claims, *reply.second_claims) if claim.verdict is Verdict.CONTRADICTED][:1]


def ending(reply: Reply) -> str:
    if reply.false_alarm_by:
        return "a false alarm"
    if reply.is_live:
        return "being followed up"
    if reply.second_text is None:
        is_unanswered = reply.is_in_doubt and reply.speaker.prompted
        return "observed" if reply.mode == "observe" else "asked, with no answer" if is_unanswered else "corrected"
    return "repeated" if reply.false_claims else "put right"


def promises(app: App) -> str:
    with app.ledger.read() as tx:
        waiting, settled = tx.promises.live(), tx.promises.latest(5, live=False)
    zone = app.config.alerts.zone
    lines = [
        f'⏳ {promise.due_at.astimezone(zone):%a %d %b %H:%M} {promise.speaker.agent}: "{one_line(promise.text, 90)}"'
        for promise in sorted(waiting, key=lambda promise: promise.due_at)
    ]
    past = [f'{"✅" if p.state == "kept" else "❌"} "{one_line(p.text, 60)}": {p.state}, {p.how}' for p in settled]
    head = f"{counted(len(waiting), 'open promise')}\n{capped(lines, 15)}" if waiting else "No open promises."
    return "\n\n".join(filter(None, [head, "\n".join(past)]))
