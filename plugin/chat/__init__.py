"""`/planner`: the operator's view in chat, and its buttons."""

from leadline.plugin.chat.buttons import press
from leadline.plugin.chat.commands import answer, answer_reader

__all__ = ["answer", "answer_reader", "press"]
