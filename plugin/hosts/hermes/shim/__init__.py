"""Leadline's plugin for Hermes. `leadline setup hermes` copies this folder into Hermes's own.

It runs among Hermes's libraries, so it imports nothing of Leadline's, and decides nothing. Each event goes to
`leadline hook hermes`, which hands it to the service.
"""

from typing import Any

from .connection import SETTINGS
from .planner import note_chat, planner
from .turns import TurnFollower


def register(ctx: Any) -> None:
    follower = TurnFollower(ctx)
    for name, hook in (follower.hooks | {"pre_gateway_dispatch": note_chat}).items():
        ctx.register_hook(name, hook)
    schema = {"name": "leadline"} | SETTINGS["tool"]
    ctx.register_tool(name="leadline", toolset="leadline", schema=schema, handler=follower.call_tool)
    ctx.register_command("planner", lambda words: planner(ctx, words), "What Leadline has checked", "[command]")
