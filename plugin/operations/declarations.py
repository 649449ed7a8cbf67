"""Changes `gate.effects` for an operator. It takes effect at once, and is announced, since it lets claims verify."""

import threading

from pydantic import ValidationError

from leadline.auditor.decisions import Decisions
from leadline.auditor.records.acts import EVERY_ACT, Act
from leadline.auditor.records.settings import GateSettings
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.key_matching import explain
from leadline.bridges.base.secrets import mask
from leadline.plugin.app.app import App
from leadline.plugin.app.config import load_config, store_gate_effect

EFFECTS = {
    "send": "sends a message",
    "send mail": "sends mail",
    "draft": "saves a draft",
    "calendar": "saves a calendar event",
    "schedule": "schedules a job or reminder",
    "file": "writes a file",
    "memory": "saves to memory",
    "record": "changes a record",
    "config": "changes settings",
    "book": "books or orders",
    "pay": "pays",
    "share": "shares or publishes",
    "delete": "deletes",
    "install": "installs",
    "restart": "starts, stops or restarts",
    "backup": "makes or restores a backup",
    "issue": "opens a ticket or pull request",
    "task": "closes a task",
    "device": "controls a device",
    "tests": "runs tests",
    "build": "builds",
    "commit": "commits",
    "push": "pushes",
    "merge": "merges",
    "deploy": "deploys",
    "lookup": "only looks something up",
    "nothing": "does nothing that matters",
}
"""The usual declarations, with their words. config.json takes any mix of acts and subjects."""
_LONGEST = 200
_changing = threading.Lock()


def effect_for(kind: str) -> str:
    """Returns the declaration that would let a claim of this kind verify, or "" if none would."""
    return Act(kind).name.lower() if kind in EVERY_ACT else ""


def declare(app: App, decisions: Decisions, tool: str, effect: str) -> str:
    tool, effect = " ".join(tool.split()), " ".join(effect.split())
    if not tool or not effect or max(len(tool), len(effect)) > _LONGEST:
        raise LeadlineError(f"Name the tool or script and what it does, each in up to {_LONGEST} characters.")
    if mask(tool) != tool or "[secret]" in tool:
        raise LeadlineError("That name holds a secret. Give only the tool's or the script's name.")
    try:
        GateSettings.model_validate({"effects": app.config.gate.effects | {tool: effect}})
    except ValidationError as error:
        raise LeadlineError(explain(error, "gate")) from None
    _store(app, tool, effect)
    return decisions.announce(f'Declared that {tool} does "{effect}", for claims from now on')


def withdraw(app: App, decisions: Decisions, tool: str) -> str:
    if tool not in app.config.gate.effects:
        raise NotFoundError("Nothing is declared of that tool.")
    _store(app, tool, None)
    return decisions.announce(f"Removed what was declared of {tool}")


def _store(app: App, tool: str, effect: str | None) -> None:
    with _changing:
        load_config(app.home, app.host)  # A file with a mistake in it is reported, and not edited.
        try:
            store_gate_effect(app.home, tool, effect)
        except OSError as error:
            raise LeadlineError(f"Cannot write config.json: {error.strerror}.") from None
        app.config.gate.effects = load_config(app.home, app.host).gate.effects
    if app.config.gate.effects.get(tool) != effect:
        raise LeadlineError(
            f"The gateway's plugins.entries.leadline.config has a row for {tool} that wins. Change it there."
        )
