"""Schedules the service's own work: audits, deliveries, learning, runs and Leadline's own bot."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.scheduler import Scheduler
from leadline.bridges.channels.channel import Message, PressReply
from leadline.plugin import chat
from leadline.plugin.app import learning
from leadline.plugin.app.app import App
from leadline.plugin.app.audit_cycle import run_cycle
from leadline.plugin.app.kernel import drive_runs
from leadline.plugin.operations.sender import Sender

if TYPE_CHECKING:
    from leadline.bridges.channels.telegram.bot import CommandBot

_DELIVERY_SECONDS = 1
_TIDYING_SECONDS = 6 * 3600


class Background:
    def __init__(self, app: App) -> None:
        self._app = app
        self._has_warned = False
        self._schedule = Scheduler()
        self._schedule.every(app.config.audit_interval_minutes * 60, "The audit", self.audit)
        self._schedule.every(_DELIVERY_SECONDS, "Delivery", app.deliver)
        self._schedule.every(learning.LEARNING_SECONDS, "Learning", lambda: learning.keep_up(app))
        self._schedule.every(learning.DREAMING_SECONDS, "Dreaming", lambda: learning.dream_if_idle(app))
        driver = drive_runs(app)
        self._schedule.every(_DELIVERY_SECONDS, "Following runs", driver.tick)
        self._schedule.every(_TIDYING_SECONDS, "Tidying runs", driver.tidy)
        self._bot = self._own_bot()

    def every(self, seconds: float, name: str, work: Callable[[], object]) -> None:
        self._schedule.every(seconds, name, work)

    def audit(self) -> None:
        """Runs an audit. Silence would read as good news, so the operator is told once if audits are failing."""
        try:
            run_cycle(self._app)
        except LeadlineError as error:
            text = f"🔴 Leadline: audits are failing\n\n{error}\n\nUntil that is put right, no news is not good news."
            self._has_warned = self._has_warned or self._app.send_past_outbox(text)
            raise
        if self._has_warned:
            self._has_warned = not self._app.send_past_outbox("✅ Leadline: audits work again")

    def start(self) -> None:
        self._schedule.start()
        if self._bot:
            self._bot.start()

    def stop(self) -> None:
        self._schedule.stop()
        if self._bot:
            self._bot.stop()

    def _own_bot(self) -> "CommandBot | None":
        settings = self._app.config.telegram
        # A token allows one poller, so polling on the gateway's would cut the gateway off.
        if not settings.bot_token or settings.bot_token in self._app.host.bot_tokens:
            return None
        from leadline.bridges.channels.telegram.bot import CommandBot

        return CommandBot(
            settings.bot_token,
            api_root=settings.api_root,
            on_command=self._answer,
            on_press=self._press,
            on_problem=lambda problem: setattr(self._app, "bot_problem", problem),
        )

    def _answer(self, sender_id: str, chat_id: str, words: str) -> Message | None:
        # Anyone can write to a bot. Only operators and the chat that gets the alerts are answered.
        sender = Sender("telegram", sender_id, group=chat_id if chat_id != sender_id else "")
        if sender.as_operator(self._app.config) or chat_id == self._app.config.telegram.chat_id:
            return chat.answer(self._app, words, sender)
        return None

    def _press(self, sender_id: str, name: str, data: str) -> PressReply:
        return chat.press(self._app, data, Sender("telegram", sender_id, name))
