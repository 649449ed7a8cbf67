"""Answers a hook's event with no service, and then does what the service would have done after it."""

from leadline.auditor.records.events import ClaimJudged
from leadline.auditor.records.evidence import Verdict
from leadline.bridges.base.deadline import run_with_deadline
from leadline.bridges.base.document import Json
from leadline.plugin.app.app import App
from leadline.plugin.cli.running import log_to_stderr
from leadline.plugin.hosts import hooked_hosts
from leadline.plugin.hosts.hooked import health
from leadline.plugin.hosts.hooked.host import PROMPT, HookedEvent, read_event
from leadline.plugin.hosts.installed import open_app

_SENDING_SECONDS, _EVENTS_READ = 5, 200


def answer_alone(host: str, raw: bytes, *, is_handed_over: bool) -> Json | None:
    log_to_stderr()
    data, app = read_event(raw), open_app()
    with app.ledger.read() as tx:
        head = tx.history.head[0]
    result = hooked_hosts.answer(host, HookedEvent(app, data, _planner, is_handed_over))
    try:
        if data.get("hook_event_name") != PROMPT:
            _tidy_up(app, head)
    except Exception as error:
        # The gate has recorded that it gave this result, so it is still given.
        health.note_fault(str(app.home), host, f"The work after a turn failed: {error}")
    return result


def _planner(app: App, words: str, circle: str) -> str:
    from leadline.plugin import chat

    return chat.answer_reader(app, words, circle)


def _tidy_up(app: App, head: int) -> None:
    from leadline.auditor.gate.follow_ups import GateWorker
    from leadline.auditor.gate.host import Host
    from leadline.auditor.upkeep import forget_old_turns_daily

    GateWorker(app.auditor, Host()).run_alone()
    run_with_deadline(_SENDING_SECONDS, app.deliver)
    forget_old_turns_daily(app.auditor)
    with app.ledger.read() as tx:
        judged = tx.history.after(head, ClaimJudged, limit=_EVENTS_READ)
    if any(entry.event.verdict is Verdict.CONTRADICTED for entry in judged):
        from leadline.plugin.app.learning import learn_if_possible

        learn_if_possible(app)
