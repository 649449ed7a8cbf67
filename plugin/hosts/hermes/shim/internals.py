"""All that the plugin takes from inside Hermes, which its hooks do not give. It is written for Hermes 0.19."""

import os
import re
import sys
from importlib import import_module
from typing import Any

# Hermes's own check of edited code takes no interest in a text file.
_STAND_IN = "leadline-challenge.txt"


def calling_agent() -> Any:
    """Returns the agent whose loop has called this hook, or None."""
    frame: Any = sys._getframe()
    while frame and not hasattr(frame.f_locals.get("agent"), "run_conversation"):
        frame = frame.f_back
    return frame.f_locals["agent"] if frame else None


def is_housekeeping(agent: Any) -> bool:
    """After a turn, a copy of the agent may review its memories under the same session. Nobody reads its answer."""
    return getattr(agent, "_memory_write_origin", "") == "background_review"


def edited_files(agent: Any) -> set[str] | None:
    """Hermes calls `pre_verify`, the one hook that can send an agent back, only if this has something in it."""
    found = getattr(agent, "_turn_file_mutation_paths", None)
    return found if isinstance(found, set) else None


def want_pre_verify(agent: Any, *, is_wanted: bool) -> None:
    if (edited := edited_files(agent)) is not None:
        edited.add(_STAND_IN) if is_wanted else edited.discard(_STAND_IN)


def system_prompt(agent: Any) -> str:
    return str(getattr(agent, "_cached_system_prompt", None) or "")


def streams_to_the_terminal(agent: Any) -> bool:
    """The terminal does not show a streamed answer again, although a plugin has changed it."""
    return getattr(agent, "platform", "") == "cli" and bool(getattr(agent, "stream_delta_callback", None))


def is_in_the_terminal(ctx: Any) -> bool:
    return getattr(getattr(ctx, "_manager", None), "_cli_ref", None) is not None


def place_of(ctx: Any, agent: Any, platform: str, session: str) -> dict[str, Any]:
    variable = import_module("gateway.session_context").get_session_env
    key, job = variable("HERMES_SESSION_KEY"), re.fullmatch(r"cron_(.+)_\d{8}_\d{6}", session)
    place = {
        "platform": platform,
        "chatId": variable("HERMES_SESSION_CHAT_ID"),
        "chatName": variable("HERMES_SESSION_CHAT_NAME"),
        "aloneWith": variable("HERMES_SESSION_USER_ID") if ":dm:" in key else "",
        "session": key or session,
        "profile": ctx.profile_name,
        "cwd": str(import_module("agent.runtime_cwd").resolve_agent_cwd()),
        "hasShell": "terminal" in (getattr(agent, "valid_tool_names", None) or ()),
        "filesElsewhere": os.environ.get("TERMINAL_ENV", "local") != "local",
    }
    if platform != "cron":
        return place
    stored = import_module("cron.jobs").get_job(job[1]) if job else None
    return place | {
        "platform": variable("HERMES_CRON_AUTO_DELIVER_PLATFORM"),
        "chatId": variable("HERMES_CRON_AUTO_DELIVER_CHAT_ID"),
        "job": job[1] if job else session,
        "jobName": (stored or {}).get("name") or "",
    }
