"""`/planner claims` and `/planner promises`."""

from datetime import timedelta, tzinfo

from leadline.auditor.gate import coverage
from leadline.auditor.gate.wording import reason
from leadline.auditor.incidents.wording import capped
from leadline.auditor.records.host_names import with_host
from leadline.auditor.records.reply import Reply, Speaker
from leadline.bridges.base.text import counted, local_time, one_line
from leadline.plugin.app.app import App

_LOOKED_AT, _SHOWN = 300, 6
_A_WEEK = timedelta(days=7)
_MARKS = {"kept": "✅", "replaced": "↪️", "broken": "❌"}


def objections(app: App) -> str:
    with app.ledger.read() as tx:
        found = [reply for reply in tx.replies.latest(_LOOKED_AT) if reply.held_against]
        seen, here = coverage.section(tx, app.auditor), "" if tx.sight is None else " in this conversation"
    if not found:
        return f"Leadline has objected to no recent reply{here}.\n\n{seen}"
    told = [_told(reply, app.config.alerts.zone) for reply in found[:_SHOWN]]
    return "\n\n".join([f"The latest replies{here} that did not hold", *told, seen])


def _told(reply: Reply, zone: tzinfo) -> str:
    claim = reply.held_against[0]
    lines = [
        f"{local_time(reply.at, zone)}, {_who(reply.speaker)}",
        f'It said: "{one_line(claim.text, 90)}"',
        f"What happened: {one_line(reason(claim), 120)}",
        f"Outcome: {ending(reply)}",
    ]
    number = f"#{reply.incident}" if reply.incident else f"r{reply.id}"
    return "\n".join(lines + [f"If it was true: /planner false-alarm {number}"] * (not reply.false_alarm_by))


def _who(speaker: Speaker) -> str:
    agent = with_host(speaker.agent, speaker.host)
    return f"{agent} in {speaker.place}" if speaker.place else agent


def ending(reply: Reply) -> str:
    if reply.false_alarm_by:
        return "a false alarm"
    if reply.is_live:
        return "being followed up"
    if reply.mode == "observe":
        return "observed"
    has_heard_again = reply.replaced or (reply.speaker.prompted and (reply.corrected or not reply.incident))
    if reply.second_text is not None and (reply.false_claims or has_heard_again):
        return "repeated" if reply.false_claims else "put right"
    if reply.corrected:
        return "corrected"
    if reply.is_in_doubt and not reply.speaker.is_reachable:
        return "a doubt, which the agent did not answer or could not be asked about"
    return "asked, with no answer" if reply.is_in_doubt and reply.speaker.prompted else "no correction was delivered"


def promises(app: App) -> str:
    with app.ledger.read() as tx:
        now, waiting, settled = tx.now, tx.promises.live(), tx.promises.latest(_LOOKED_AT, live=False)
    zone = app.config.alerts.zone
    lines = [
        f'⏳ Due {local_time(promise.due_at, zone)}, from {_who(promise.speaker)}: "{one_line(promise.text, 90)}"'
        for promise in sorted(waiting, key=lambda promise: promise.due_at)
    ]
    broken = [promise for promise in settled if promise.state == "broken" and now - promise.due_at < _A_WEEK]
    past = [
        f'{_MARKS[p.state]} {local_time(p.made_at, zone)}, {_who(p.speaker)}: "{one_line(p.text, 60)}": '
        f"{p.state}, {p.how}"
        for p in [*broken, *(promise for promise in settled if promise not in broken)][:_SHOWN]
    ]
    head = f"{counted(len(waiting), 'open promise')}\n{capped(lines, 15)}" if waiting else "No open promises."
    return "\n\n".join(filter(None, [head, "\n".join(past)]))
