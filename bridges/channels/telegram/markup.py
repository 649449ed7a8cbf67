"""Converts plain text and buttons to Telegram's formats."""

import html
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from leadline.bridges.base.text import one_line
from leadline.bridges.channels.channel import Button

if TYPE_CHECKING:
    from telegram import InlineKeyboardMarkup

_DATA_BYTES = 64
_log = logging.getLogger(__name__)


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
