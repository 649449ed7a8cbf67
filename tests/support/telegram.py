"""A strict Telegram Bot API on loopback, for python-telegram-bot and for the gateway.

with BotApi() as api:            # point the client at api.url with api.token
    api.say("/planner")          # from OPERATOR, in their private chat
    reply = api.wait_for("ready")
    api.press(reply, "Snooze")
"""

import itertools
import secrets
import threading
import time
from dataclasses import dataclass, field, replace
from http.server import ThreadingHTTPServer

from tests.support.telegram_html import parse_html, units
from tests.support.telegram_http import Handler, HangUpError, RefusalError, bad_request

OPERATOR = 1001
BOT = {"id": 7000000001, "is_bot": True, "first_name": "Leadline", "username": "leadline_test_bot"}
_DESCRIPTIONS = {400: "Bad Request: chat not found", 403: "Forbidden: bot was blocked by the user", 409: "Conflict"}
_ALWAYS_TRUE = {"deleteWebhook", "setMyCommands", "deleteMyCommands", "sendChatAction", "setMessageReaction"}


@dataclass
class Sent:
    id: int
    chat: int
    thread: int | None
    text: str
    """As the reader sees it, with the markup parsed away."""
    entities: list = field(default_factory=list)
    buttons: dict = field(default_factory=dict)
    """Callback data by label."""
    keyboard: list = field(default_factory=list)

    def wire(self):
        body = {"message_id": self.id, "date": int(time.time()), "chat": _chat(self.chat), "from": BOT}
        body |= {"text": self.text, "entities": self.entities, **_topic(self.thread)}
        return body | ({"reply_markup": {"inline_keyboard": self.keyboard}} if self.keyboard else {})


def _chat(chat):
    return {"id": chat, "type": "private"} if chat > 0 else {"id": chat, "type": "supergroup", "title": "Operators"}


def _topic(thread):
    return {"message_thread_id": thread, "is_topic_message": True} if thread else {}


def _user(user):
    return {"id": int(user), "is_bot": False, "first_name": f"User {user}", "username": f"user{user}"}


def _text(fields):
    text, entities = str(fields.get("text", "")), fields.get("entities", [])
    if str(fields.get("parse_mode")).lower() == "html":
        try:
            text, entities = parse_html(text)
        except ValueError as error:
            raise bad_request(f"can't parse entities: {error}") from None
    if not text.strip():
        raise bad_request("message text is empty")
    if units(text) > 4096:
        raise bad_request("message is too long")
    return {"text": text.rstrip(), "entities": entities}


def _keyboard(fields):
    rows = (fields.get("reply_markup") or {}).get("inline_keyboard", [])
    keys = [key for row in rows for key in row]
    if any("url" not in key and not 1 <= len(key.get("callback_data", "").encode()) <= 64 for key in keys):
        raise bad_request("BUTTON_DATA_INVALID")
    return {"keyboard": rows, "buttons": {key["text"]: key.get("callback_data") for key in keys}}


class BotApi:
    def __init__(self):
        self.token = f"{BOT['id']}:{secrets.token_hex(18)[:35]}"
        self.messages = []
        """What was delivered, in order. An edit changes the entry in place."""
        self.edits, self.answers, self.deleted, self.calls = [], [], [], []
        """Copies of messages after each edit; the text of each callback answer; message ids; (method, fields)."""
        self.outage = False
        """While true, every connection is dropped."""
        self.migrated, self.lost_topics = {}, set()
        """New chat id by old chat id; thread ids that no longer exist."""
        self.before_accept = self.after_accept = None
        """Called with the Sent before it is stored, and after that but before the answer. May raise HangUpError."""
        self.allowed_updates = []
        """As at Telegram, it stays in force until a poll names others. Empty allows all."""
        self._changed = threading.Condition()
        self._updates, self._faults, self._open_presses, self._poller = [], [], set(), None
        # The gateway remembers its offset, so a later server must start higher.
        self._ids = itertools.count(int(time.time() * 10) % 2**30)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.answer = self._answer
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        with self._changed:
            self.outage = True
            self._changed.notify_all()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, status, description=None, *, retry_after=None, times=1, after=0, method="sendMessage"):
        """Let `after` calls of `method` pass, then refuse `times` of them (None: until `recover`)."""
        wait = {} if retry_after is None else {"retry_after": retry_after}
        text = description or _DESCRIPTIONS.get(status, "Too Many Requests" if status == 429 else "Server Error")
        with self._changed:
            self._faults.append({"method": method, "after": after, "times": times, "with": (status, text, wait)})

    def recover(self):
        with self._changed:
            self.outage, self._faults = False, []

    def say(self, text, user=OPERATOR, *, chat=None, thread=None, as_chat=None):
        message = {"message_id": next(self._ids), "date": int(time.time()), "from": _user(user), "text": text}
        message |= {"chat": _chat(int(chat or user)), **_topic(thread)}
        message |= {"sender_chat": _chat(as_chat)} if as_chat else {}
        if text.startswith("/"):
            message["entities"] = [{"type": "bot_command", "offset": 0, "length": units(text.split()[0])}]
        self._publish("message", message)

    def press(self, message, label_or_data, user=OPERATOR):
        """Anything but a label of this message is sent as the data, as a replayed press would be."""
        press = str(next(self._ids))
        self._open_presses.add(press)
        query = {"id": press, "from": _user(user), "chat_instance": str(message.chat), "message": message.wire()}
        self._publish("callback_query", query | {"data": message.buttons.get(label_or_data, label_or_data)})

    def wait_for(self, wanted=None, timeout=20):
        """The first message that holds the text `wanted`, or the first true result of the function `wanted`."""
        look = wanted if callable(wanted) else lambda: next((m for m in self.messages if (wanted or "") in m.text), 0)
        deadline = time.monotonic() + timeout
        while not (found := look()):
            assert time.monotonic() < deadline, f"no {wanted!r} in {timeout} s; got {[m.text for m in self.messages]}"
            time.sleep(0.01)
        return found

    def _publish(self, kind, body):
        with self._changed:
            if kind in self.allowed_updates or not self.allowed_updates:
                self._updates.append({"update_id": next(self._ids), kind: body})
                self._changed.notify_all()

    def _answer(self, token, method, fields):
        with self._changed:
            if self.outage:
                raise HangUpError
            if token != self.token:
                raise RefusalError(401, "Unauthorized")
            self.calls.append((method, fields))
            self._apply_faults(method)
        if method in _ALWAYS_TRUE:
            return True
        handlers = {
            "getMe": lambda _: BOT,
            "getWebhookInfo": lambda _: {"url": "", "has_custom_certificate": False, "pending_update_count": 0},
            "getChat": lambda _: _chat(self._chat_id(fields)),
            "getUpdates": self._poll,
            "sendMessage": self._send,
            "editMessageText": lambda _: self._edit(fields, _text(fields)),
            "editMessageReplyMarkup": lambda _: self._edit(fields, {}),
            "deleteMessage": lambda _: self.deleted.append(int(fields["message_id"])) or True,
            "answerCallbackQuery": self._answer_press,
        }
        if method not in handlers:
            raise RefusalError(404, "Not Found")
        return handlers[method](fields)

    def _apply_faults(self, method):
        for fault in self._faults:
            if fault["method"] != method or fault["times"] == 0:
                continue
            if fault["after"]:
                fault["after"] -= 1
                continue
            fault["times"] = fault["times"] and fault["times"] - 1
            status, text, parameters = fault["with"]
            raise RefusalError(status, text, **parameters)

    def _chat_id(self, fields):
        if not str(fields.get("chat_id")).removeprefix("-").isdigit():
            raise bad_request("chat not found")
        if (chat := int(fields["chat_id"])) in self.migrated:
            raise bad_request("group chat was upgraded to a supergroup chat", migrate_to_chat_id=self.migrated[chat])
        return chat

    def _poll(self, fields):
        with self._changed:
            self._poller = me = object()
            self._changed.notify_all()
            self.allowed_updates = fields.get("allowed_updates", self.allowed_updates)
            offset = int(fields.get("offset") or 0)
            self._updates = self._updates[offset:] if offset < 0 else self._updates
            self._updates = [update for update in self._updates if update["update_id"] >= offset]
            seconds = float(fields.get("timeout") or 0)
            self._changed.wait_for(lambda: self._updates or self.outage or self._poller is not me, seconds)
            if self.outage:
                raise HangUpError
            if self._poller is not me:
                raise RefusalError(409, "Conflict: terminated by other getUpdates request")
            return self._updates[: int(fields.get("limit") or 100)]

    def _send(self, fields):
        chat, thread = self._chat_id(fields), int(fields.get("message_thread_id") or 0) or None
        if thread in self.lost_topics:
            raise bad_request("message thread not found")
        message = Sent(next(self._ids), chat, thread, **_text(fields), **_keyboard(fields))
        if self.before_accept:
            self.before_accept(message)
        self.messages.append(message)
        if self.after_accept:
            self.after_accept(message)
        return message.wire()

    def _edit(self, fields, text):
        wanted = (self._chat_id(fields), int(fields["message_id"]))
        if not (message := next((m for m in self.messages if (m.chat, m.id) == wanted), None)):
            raise bad_request("message to edit not found")
        edited = replace(message, **text, **_keyboard(fields))
        if edited == message:
            raise bad_request("message is not modified")
        vars(message).update(vars(edited))
        self.edits.append(edited)
        return message.wire()

    def _answer_press(self, fields):
        press, text = str(fields.get("callback_query_id")), fields.get("text", "")
        if units(text) > 200:
            raise bad_request("MESSAGE_TOO_LONG")
        if press not in self._open_presses:
            raise bad_request("query is too old and response timeout expired or query ID is invalid")
        self._open_presses.remove(press)
        self.answers.append(text)
        return True
