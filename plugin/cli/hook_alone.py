"""Answers a hook's event with no service, and then does what the service would have done after it."""

from leadline.auditor import upkeep
from leadline.auditor.gate.follow_ups import GateWorker
from leadline.auditor.gate.host import Host
from leadline.bridges.base.deadline import run_with_deadline
from leadline.bridges.base.document import Json
from leadline.bridges.channels.channel import Message
from leadline.plugin.app.app import App
from leadline.plugin.cli.running import log_to_stderr
from leadline.plugin.hosts import hooked_hosts
from leadline.plugin.hosts.hooked import health
from leadline.plugin.hosts.hooked.host import HookedEvent, read_event
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.operations.sender import Sender

_SENDING_SECONDS = 5


def answer_alone(host: str, raw: bytes, *, is_handed_over: bool) -> Json | None:
    log_to_stderr()
    data, app = read_event(raw), open_app()
    head = _head(app)
    result = hooked_hosts.answer(host, HookedEvent(app, data, _planner, is_handed_over))
    try:
        _tidy_up(app, has_changed=_head(app) != head)
    except Exception as error:
        # The gate has already recorded that it gave this answer.
        health.note_fault(str(app.home), host, f"The work after a turn failed: {error}")
    return result


def _head(app: App) -> int:
    with app.ledger.read() as tx:
        return tx.history.head[0]


def _planner(app: App, words: str, sender: Sender) -> Message:
    from leadline.plugin import chat

    return chat.answer(app, words, sender)


def _tidy_up(app: App, *, has_changed: bool) -> None:
    GateWorker(app.auditor, Host()).run_alone()
    upkeep.forget_old_turns_daily(app.auditor)
    if has_changed:
        from leadline.plugin.app.learning import learn_if_possible

        learn_if_possible(app)
    run_with_deadline(_SENDING_SECONDS, app.deliver)
