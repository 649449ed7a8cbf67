"""Tells from a host's environment whether another agent started it. Every hook loads this."""

import os

_OF_OPENCLAWS_RUNNER = "OPENCLAW_MCP_TOKEN"
_OF_OPENCLAW = (_OF_OPENCLAWS_RUNNER, "OPENCLAW_SHELL")
_OF_HERMES = ("HERMES_SESSION_PLATFORM", "HERMES_SESSION_CHAT_ID", "HERMES_CRON_SESSION", "HERMES_KANBAN_TASK")
VARIABLES = (*_OF_OPENCLAW[1:], *_OF_HERMES)
"""Those that hold no secret."""


def is_a_gateways_runner() -> bool:
    """OpenClaw can run its own turns on Claude Code, with the user's hooks. Its plugin has judged those."""
    return bool(os.environ.get(_OF_OPENCLAWS_RUNNER))


def is_handed_over(host: str) -> bool:
    """Tells whether the answer goes to another agent, which may pass it on to any chat."""
    return any(map(os.environ.get, _OF_OPENCLAW + _OF_HERMES * (host != "hermes")))
