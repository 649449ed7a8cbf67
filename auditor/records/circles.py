"""Circles decide who may see a record. Whatever comes from a conversation carries that conversation's circle.

A circle is one chat, named `channel:id`, or one of the two below.
"""

EVERYONE = "everyone"
"""The circle of what was said in no conversation, such as work that was recorded at the command line."""
OPERATORS = "operators"
"""The operators' private conversations. A record from before circles were kept belongs here too."""

Sight = frozenset[str] | None
"""The circles whose records may be shown. None is all of them."""


def for_prompts(circle: str) -> frozenset[str]:
    """Returns the circles whose records Leadline may put into a prompt in `circle`."""
    return frozenset((circle, EVERYONE))


def for_people(circle: str) -> Sight:
    """Returns the circles that may be shown in `circle` on request. An operator, in private, may see all."""
    return None if circle == OPERATORS else for_prompts(circle)


def sees(sight: Sight, circle: str) -> bool:
    return sight is None or circle in sight
