"""Formats messages for the gateway, and sends them through its channels."""

import re
from dataclasses import dataclass

from leadline.bridges.base.document import Json
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import one_line
from leadline.bridges.channels.channel import Button, DeliveryError, Message, PressReply
from leadline.plugin.hosts.openclaw.link import GatewayLink, LinkError
from leadline.plugin.hosts.openclaw.markdown import literal

BUTTON_NAMESPACE = "ll"
_SEND_SECONDS = 90
_TELEGRAM_LIMIT = 4096
_PERMANENT = re.compile(
    r"chat not found|bot was (?:blocked|kicked)|user is deactivated|can't initiate conversation"
    r"|channel_not_found|unknown channel",
    re.I,
)
_RETRY_AFTER = re.compile(r"retry[ _]after\D{0,3}(\d{1,6})", re.I)


@dataclass(frozen=True)
class GatewayChannel:
    link: GatewayLink
    channel: str
    to: str

    def send(self, message: Message) -> None:
        params = {"channel": self.channel, "to": self.to, "payload": payload(message, self.channel)}
        try:
            self.link.call("send", params, _SEND_SECONDS)
        except LinkError as error:
            raise delivery_error(error) from None


def delivery_error(error: LinkError) -> DeliveryError:
    reason, wait = one_line(mask(str(error)), 300), _RETRY_AFTER.search(str(error))
    retry_after = float(wait[1]) if wait else None
    return DeliveryError(reason, permanent=bool(_PERMANENT.search(reason)), retry_after=retry_after)


def reply_target(channel: str, sender: str, source: str, to: str, thread: str) -> str:
    """Returns the address for `send` of the chat that a command came from, or else that of its sender."""
    if channel == "telegram" and (chat := re.fullmatch(r"(?:telegram:)?(-?\d+)(:topic:\d+)?", to)):
        return chat[1] + (f":topic:{thread}" if thread.isdigit() else chat[2] or "")
    if channel in ("discord", "slack"):
        room = re.search(r"\bchannel:\w+$", source)
        return room[0] if room else f"user:{sender}"
    return "" if channel == "webchat" else sender


def group_in(source: str, target: str) -> str:
    """Returns the group that a command came from, or nothing for a direct chat. `target` is its `reply_target`."""
    if named := re.search(r"\b(?:group|channel|room):(.+)|(\S+@g\.us)", source):
        return named[1] or named[2]
    return target if target.startswith("-") else ""


def payload(message: Message, channel: str) -> Json:
    body: Json = {"text": literal(message.text)}
    # Presses come back only from Telegram. Elsewhere a button's data would reach the agent as a message.
    if message.buttons and channel == "telegram":
        rows = [
            [{"label": button.label, "action": {"type": "callback", "value": _data(button)}} for button in row]
            for row in message.buttons
        ]
        body["presentation"] = {"blocks": [{"type": "buttons", "buttons": row} for row in rows]}
    return body


def press_response(reply: PressReply, message_text: str) -> Json:
    """Returns an `edit` for the shim to make, and a `reply` for when there is none or it fails. Both are plain text."""
    response: Json = {"reply": {"text": reply.notice}}
    text = f"{message_text}\n\n{reply.notice}"
    if reply.decided and message_text and len(text.encode("utf-16-le")) // 2 <= _TELEGRAM_LIMIT:
        rows = [[{"text": button.label, "callback_data": _data(button)} for button in row] for row in reply.buttons]
        response["edit"] = {"text": text, "buttons": rows}
    return response


def _data(button: Button) -> str:
    return f"{BUTTON_NAMESPACE}:{button.data}"
