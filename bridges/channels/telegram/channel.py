"""Sends messages to one Telegram chat, converting their text and buttons to Telegram's formats."""

import html
import logging
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from leadline.bridges.base.text import one_line, plain
from leadline.bridges.channels.channel import Button, DeliveryError, Message
from leadline.bridges.channels.telegram.api import BotApi, ChatMovedError, TopicLostError
from leadline.bridges.channels.telegram.split import split_text

if TYPE_CHECKING:
    from telegram import Bot, InlineKeyboardMarkup

_log = logging.getLogger(__name__)
_DATA_BYTES = 64


class TelegramChannel:
    """A chat to send to. It never polls, so it can share its token with a program that does."""

    def __init__(
        self,
        token: str,
        chat_id: str | int,
        *,
        thread_id: str | int | None = None,
        api_root: str | None = None,
        on_migrated: Callable[[str], None] | None = None,
    ) -> None:
        self._api = BotApi(token, api_root)
        self._chat_id = str(chat_id).strip()
        self._thread_id = int(thread_id) if thread_id else None
        self._on_migrated = on_migrated
        self._lock = threading.Lock()
        self._interrupted: tuple[Message, int] | None = None

    def send(self, message: Message) -> None:
        """Sends long text as several messages. A retry continues from the part that failed."""
        parts = split_text(plain(message.text).strip())
        if not parts:
            raise DeliveryError("The message has no text.", permanent=True)
        with self._lock:
            done = self._interrupted[1] if self._interrupted and self._interrupted[0] == message else 0
            for index in range(done, len(parts)):
                self._interrupted = (message, index)
                buttons = message.buttons if index == len(parts) - 1 else ()
                self._deliver(to_html(parts[index], headline=index == 0), buttons)
            self._interrupted = None

    def _deliver(self, markup: str, buttons: Sequence[Sequence[Button]]) -> None:
        thread_id, moved = self._thread_id, False

        async def post(bot: "Bot") -> None:
            # A preview would have Telegram fetch an address that the agent chose.
            await bot.send_message(
                self._chat_id,
                markup,
                parse_mode="HTML",
                reply_markup=keyboard(buttons),
                message_thread_id=thread_id,
                disable_web_page_preview=True,
            )

        while True:
            try:
                return self._api.call(post)
            except ChatMovedError as move:
                if moved:
                    raise
                moved = True
                self._switch_chat(move.chat_id)
            except TopicLostError:
                if thread_id is None:
                    raise
                _log.warning("Telegram topic %s is gone or closed; sending to the chat itself.", thread_id)
                thread_id = None

    def _switch_chat(self, chat_id: str) -> None:
        self._chat_id = chat_id
        try:
            if self._on_migrated:
                self._on_migrated(chat_id)
        except Exception:
            _log.exception("Could not record that the Telegram chat moved to %s.", chat_id)


def to_html(text: str, *, headline: bool = True) -> str:
    escaped = html.escape(text, quote=False)
    first, line_end, rest = escaped.partition("\n")
    return f"<b>{first}</b>{line_end}{rest}" if headline else escaped


def _fits(button: Button) -> bool:
    fits = 0 < len(button.data.encode()) <= _DATA_BYTES
    if not fits:
        _log.warning("Left out the button %r: its data must be 1 to %d bytes.", button.label, _DATA_BYTES)
    return fits


def keyboard(buttons: Sequence[Sequence[Button]]) -> "InlineKeyboardMarkup | None":
    """Builds the keyboard, leaving out any button that would make Telegram refuse the whole message."""
    from telegram import InlineKeyboardButton, InlineKeyboardMarkup

    rows = [
        [InlineKeyboardButton(one_line(button.label, 64), callback_data=button.data) for button in row if _fits(button)]
        for row in buttons
    ]
    return InlineKeyboardMarkup([row for row in rows if row]) if any(rows) else None
