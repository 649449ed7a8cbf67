"""A dedicated bot that answers `/planner` and button presses. Who may do what is for the callbacks to decide."""

import asyncio
import contextlib
import logging
import queue
import re
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import one_line, plain
from leadline.bridges.channels.channel import DeliveryError, Message, PressReply
from leadline.bridges.channels.telegram.api import BotApi
from leadline.bridges.channels.telegram.channel import TelegramChannel, keyboard, to_html
from leadline.bridges.channels.telegram.poller import Poller
from leadline.bridges.channels.telegram.split import MESSAGE_LIMIT, shorten, utf16_length

if TYPE_CHECKING:
    import telegram

RETRY_SECONDS = (0.5, 2.0, 5.0)
_LONGEST_WAIT_SECONDS = 60
_WORKERS = 4
_MOST_WAITING = 1000
_STOP_SECONDS = 5
_ANSWER_LIMIT = 200
_NOTICE_LIMIT = 1000
_COMMAND = re.compile(r"\s*/planner(?:@(\w+))?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_FAILED = "Leadline could not do that. Its log says why."
_NOBODY = "anonymous"
_ANONYMOUS = (
    "You wrote in the name of a group or channel, so Leadline cannot tell whether you are an operator. "
    "To decide something, press a button or write under your own name."
)
_log = logging.getLogger(__name__)


@contextlib.contextmanager
def _logging_errors(what: str) -> Iterator[None]:
    try:
        yield
    except DeliveryError as error:
        _log.warning("%s failed: %s", what, error)
    except Exception:
        _log.error("%s failed:\n%s", what, mask(traceback.format_exc()))


class CommandBot:
    """Polls for updates, and runs the callbacks on a few threads, so that a slow one delays no other."""

    def __init__(
        self,
        token: str,
        *,
        api_root: str | None = None,
        on_command: Callable[[str, str, str], Message | None],
        on_press: Callable[[str, str, str], PressReply],
        on_problem: Callable[[str | None], None] | None = None,
    ) -> None:
        self._token, self._api_root, self._api = token, api_root, BotApi(token, api_root)
        self._on_command, self._on_press, self._on_problem = on_command, on_press, on_problem
        self._poller = Poller(self._api, self._enqueue, self._report)
        self._waiting: queue.SimpleQueue[telegram.Update | None] = queue.SimpleQueue()
        self._stopping = threading.Event()
        self._polling: threading.Thread | None = None

    def start(self) -> None:
        """Starts polling, and returns at once even if Telegram cannot be reached."""
        if self._polling:
            return
        self._waiting, self._stopping = queue.SimpleQueue(), threading.Event()
        for _ in range(_WORKERS):
            threading.Thread(
                target=self._handle_updates, args=(self._waiting,), name="telegram-reply", daemon=True
            ).start()
        self._polling = threading.Thread(
            target=asyncio.run, args=(self._poll(self._stopping),), name="telegram-poll", daemon=True
        )
        self._polling.start()

    def stop(self) -> None:
        """Ends polling, without waiting for a callback that is running. Updates not yet begun are dropped."""
        if not self._polling:
            return
        self._stopping.set()
        self._polling.join(_STOP_SECONDS)
        self._polling = None
        with contextlib.suppress(queue.Empty):
            while True:
                self._waiting.get_nowait()
        for _ in range(_WORKERS):
            self._waiting.put(None)

    async def _poll(self, stopping: threading.Event) -> None:
        polling = asyncio.create_task(self._poller.run())
        while not stopping.is_set():
            await asyncio.sleep(0.2)
        while not polling.done():
            # The HTTP stack can swallow a cancellation that arrives as it connects.
            polling.cancel()
            await asyncio.wait([polling], timeout=0.1)

    def _report(self, problem: str | None) -> None:
        _log.warning("%s", problem or "The Telegram bot receives updates again.")
        if self._on_problem:
            with _logging_errors("Reporting a Telegram problem"):
                self._on_problem(problem)

    def _enqueue(self, update: "telegram.Update") -> None:
        if self._waiting.qsize() < _MOST_WAITING:
            self._waiting.put(update)
        else:
            _log.warning("Dropped a Telegram update: %d are already waiting.", _MOST_WAITING)

    def _handle_updates(self, waiting: "queue.SimpleQueue[telegram.Update | None]") -> None:
        while update := waiting.get():
            with _logging_errors("Answering on Telegram"):
                if update.callback_query:
                    self._handle_press(update.callback_query)
                elif update.message:
                    self._handle_command(update.message)

    def _handle_command(self, message: "telegram.Message") -> None:
        command = _COMMAND.fullmatch(message.text or "")
        # A forwarded command holds someone else's words.
        if not command or not message.from_user or message.forward_origin:
            return
        if command[1] and command[1].lower() != self._poller.username.lower():
            return
        # All who write in a chat's name, such as anonymous admins, share a user id, which must never be an operator's.
        sender = _NOBODY if message.sender_chat else str(message.from_user.id)
        reply: Message | None = Message(_FAILED)
        with _logging_errors("/planner"):
            reply = self._on_command(sender, str(message.chat_id), (command[2] or "").strip())
        if reply:
            self._reply(message, replace(reply, text=f"{reply.text}\n\n{_ANONYMOUS}") if message.sender_chat else reply)

    def _reply(self, to: "telegram.Message", reply: Message) -> None:
        topic = to.message_thread_id if to.is_topic_message else None
        channel = TelegramChannel(self._token, to.chat_id, thread_id=topic, api_root=self._api_root)
        self._retry(lambda: channel.send(reply))

    def _handle_press(self, press: "telegram.CallbackQuery") -> None:
        from telegram import Message as Readable

        reply = PressReply(_FAILED)
        with _logging_errors("A button"):
            reply = self._on_press(str(press.from_user.id), one_line(press.from_user.full_name, 64), press.data or "")
        notice, answered = plain(reply.notice).strip(), False
        with _logging_errors("Answering a button"):
            self._api.call(lambda bot: bot.answer_callback_query(press.id, shorten(notice, _ANSWER_LIMIT)))
            answered = True
        if not isinstance(press.message, Readable):
            return
        if reply.decided:
            self._append_notice(press.message, shorten(notice, _NOTICE_LIMIT), reply)
        elif notice and not answered:
            # Telegram takes an answer for a few seconds only, and the result of a slow check must still be seen.
            self._reply(press.message, Message(notice))

    def _append_notice(self, message: "telegram.Message", notice: str, reply: PressReply) -> None:
        ending = f"\n\n{notice}"
        markup = to_html(shorten(message.text or "", MESSAGE_LIMIT - utf16_length(ending)) + ending)

        async def edit(bot: "telegram.Bot") -> None:
            await bot.edit_message_text(
                markup,
                message.chat_id,
                message.message_id,
                parse_mode="HTML",
                reply_markup=keyboard(reply.buttons),
                disable_web_page_preview=True,
            )

        self._retry(lambda: self._api.call(edit))

    def _retry(self, attempt: Callable[[], None]) -> None:
        for pause in RETRY_SECONDS:
            try:
                return attempt()
            except DeliveryError as error:
                wait = error.retry_after or pause
                if error.permanent or wait > _LONGEST_WAIT_SECONDS or self._stopping.wait(wait):
                    raise
        attempt()
