"""Reads the values that all hosts store alike: times, texts in blocks, and a tool's arguments."""

import json
from contextlib import suppress
from datetime import UTC, datetime

from leadline.auditor.claims.turn import ToolCall
from leadline.bridges.base.document import Json
from leadline.bridges.json_lines import record_in

CUT = "\n…\n"
"""Where a result has this, the judges know that the agent saw more than the record holds."""
_IN_MILLISECONDS, _YEARS = 1e11, range(1971, 9000)


def moment_of(value: object) -> datetime | None:
    """Reads ISO text, or seconds or milliseconds since the epoch."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, int | float):
            moment = datetime.fromtimestamp(value / 1000 if value > _IN_MILLISECONDS else value, UTC)
        else:
            moment = datetime.fromisoformat(str(value))
        return moment.replace(tzinfo=moment.tzinfo or UTC) if moment.year in _YEARS else None
    return None


def part(record: object, *keys: str) -> Json:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record if isinstance(record, dict) else {}


def blocks_of(content: object) -> list[Json]:
    if isinstance(content, list):
        return [block if isinstance(block, dict) else {"type": "text", "text": str(block)} for block in content]
    return [{"type": "text", "text": content}] if isinstance(content, str) else []


def text_of(content: object, *, unread: str = "") -> str:
    """Joins the blocks of text. `unread` stands for each block of another kind, such as an image."""
    texts = (block["text"] if isinstance(block.get("text"), str) else unread for block in blocks_of(content))
    return "\n".join(filter(None, texts))


def arguments_of(given: object) -> Json:
    found = record_in(given) if isinstance(given, str) else given
    return found if isinstance(found, dict) else {"input": given} if given else {}


def tool_call(name: object, params: Json, output: str = "", **result: object) -> ToolCall:
    return ToolCall.model_validate({"name": name, "params": params or None, "output": output} | result)


def status(word: str, **more: object) -> str:
    """Returns a call's `details`."""
    return json.dumps({"status": word} | more)


def patch_of(paths: list[str]) -> str:
    """Returns the outline of a patch, for a host that stores only which files one changed."""
    return "".join(f"*** Update File: {path}\n" for path in paths)
