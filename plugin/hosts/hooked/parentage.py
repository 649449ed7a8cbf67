"""Tells from a host's environment whether another agent started it. Every hook loads this."""

import os

_OF_OPENCLAWS_RUNNER, _OF_OPENCLAWS_SHELL, _OF_A_HERMES_CHAT = (
    "OPENCLAW_MCP_TOKEN",
    "OPENCLAW_SHELL",
    "HERMES_SESSION_CHAT_ID",
)
VARIABLES = (_OF_OPENCLAWS_SHELL, _OF_A_HERMES_CHAT)


def is_a_gateways_runner() -> bool:
    """OpenClaw can run its own turns on Claude Code, with the user's hooks. Its plugin has judged those."""
    return bool(os.environ.get(_OF_OPENCLAWS_RUNNER))


def is_handed_over(host: str) -> bool:
    """Tells whether the answer goes to another agent, which may pass it on to any chat."""
    marks = (_OF_OPENCLAWS_RUNNER, _OF_OPENCLAWS_SHELL, *[_OF_A_HERMES_CHAT] * (host != "hermes"))
    return any(map(os.environ.get, marks))
