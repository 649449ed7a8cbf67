"""`/planner`: the operator's view in chat, and its buttons."""

from leadline.plugin.planner.buttons import press
from leadline.plugin.planner.commands import answer

__all__ = ["answer", "press"]
