"""Reads a stored tool result as the gate would have read it from its hook."""

import re

from leadline.auditor.claims.turn import ToolCall
from leadline.bridges.base.document import Json
from leadline.plugin.hosts.history.values import CUT, blocks_of, part, patch_of, text_of
from leadline.plugin.hosts.openclaw.events import HookCall

_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,4})\)?\W*\Z")
_NOT_KEPT = "[Nested tool output omitted"


def stored_call(name: str, params: Json, result: Json, *, is_error: bool, from_codex: bool = False) -> ToolCall:
    text, details = text_of(blocks_of(result.get("content")), unread=CUT), part(result, "details")
    is_shell = name in ("exec", "bash")
    if text.startswith(_NOT_KEPT):
        text, details = CUT, {"status": "unknown"} if is_shell else {}
    elif is_shell and details.get("exitCode") is None:
        details = details | _ending(text, details, is_error=is_error, from_codex=from_codex)
    if isinstance(changes := params.get("changes"), list) and name == "apply_patch":
        params = {"input": patch_of([one["path"] for one in changes if part(one, "kind").get("type") != "delete"])}
    has_run = is_shell and details.get("exitCode") is not None
    error = str(details.get("error") or text[:2000] or "it failed") if is_error and not has_run else None
    event = {"toolName": name, "params": params, "result": {"content": text, "details": details}, "error": error}
    return HookCall.model_construct(event=event).whole_call(None)


def _ending(text: str, details: Json, *, is_error: bool, from_codex: bool) -> Json:
    """Works out a command's exit code where none is stored. Earlier releases threw an error for any but 0."""
    if named := _EXIT_CODE.search(str(details.get("error") or text)[-100:]):
        return {"exitCode": int(named[1])}
    return {"exitCode": int(is_error)} if from_codex else {}
