"""`/planner did`."""

import re

from leadline.auditor.reports import receipts
from leadline.plugin.app.audiences import chat_key
from leadline.plugin.chat.chat_command import ChatCommand

_READ, _LINES = 1000, 30
_NARROWING = re.compile(r"(?:^| )[-—]{0,2}(agent|chat|job)[ =:]+", re.I)
_PERIOD_AT_THE_END = re.compile(r" (today|yesterday|\d{1,3}[dhw])$", re.I)


def answer(command: ChatCommand) -> str:
    words, last = command.rest, _PERIOD_AT_THE_END.search(command.rest)
    when, *pairs = _NARROWING.split(words[: last.start()] if last else words)
    narrowed = {kind.lower(): name.strip(" \"'“”«»") for kind, name in zip(pairs[::2], pairs[1::2], strict=True)}
    if narrowed.get("chat", "").lower() in ("here", "this"):
        sender = command.sender
        narrowed["chat"] = sender.circle or chat_key(sender.channel, sender.group or sender.id)
    query = receipts.ReceiptQuery(f"{when}{last[0] if last else ''}", **narrowed)
    with (view := command.view).ledger.read() as tx:
        found = receipts.find(tx, view.auditor, query, _READ)
    return found.text("Narrow them, as in /planner did today job NAME.", _LINES)
