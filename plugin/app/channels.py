"""Chooses the channel that serves each route of the outbox."""

from dataclasses import replace
from functools import partial

from leadline.auditor.incidents import delivery
from leadline.auditor.ledger.database import Ledger
from leadline.auditor.ledger.outbox import CHAT, WEBHOOK
from leadline.bridges.channels.channel import Channel, Message
from leadline.plugin.app.config import Config


def routes(config: Config) -> tuple[str, ...]:
    has_chat = config.telegram.bot_token or (config.report_channel and config.report_target)
    return (*([CHAT] if has_chat else []), *([WEBHOOK] if config.webhook.url else []))


class _WithoutButtons:
    """Drops the buttons. Presses on the host's own bot go to the host, which would hand ours to the agent."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def send(self, message: Message) -> None:
        self._channel.send(replace(message, buttons=()))


def open_channels(config: Config, ledger: Ledger, gateway_tokens: list[str]) -> dict[str, Channel]:
    """Opens the channels that work without a connected host."""
    channels: dict[str, Channel] = {}
    if config.telegram.bot_token:
        bot = _telegram(config, ledger)
        channels[CHAT] = _WithoutButtons(bot) if config.telegram.bot_token in gateway_tokens else bot
    if config.webhook.url and config.webhook.secret:
        from leadline.bridges.channels.webhook import WebhookChannel

        channels[WEBHOOK] = WebhookChannel(config.webhook.url, config.webhook.secret)
    return channels


def _telegram(config: Config, ledger: Ledger) -> Channel:
    from leadline.bridges.channels.telegram.channel import TelegramChannel

    settings = config.telegram
    assert settings.bot_token
    assert settings.chat_id
    return TelegramChannel(
        settings.bot_token,
        delivery.current_chat(ledger, settings.chat_id),
        thread_id=settings.thread_id,
        api_root=settings.api_root,
        on_migrated=partial(delivery.note_chat_move, ledger, settings.chat_id),
    )
