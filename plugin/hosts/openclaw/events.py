"""Reads one hook's event into the auditor's types."""

import json
import re
import time

from pydantic import Field

from leadline.auditor.claims.turn import ToolCall, condense
from leadline.auditor.gate.host import Answer
from leadline.auditor.records.reply import Speaker
from leadline.bridges.base.document import Json
from leadline.plugin.hosts.openclaw import runners
from leadline.plugin.hosts.openclaw.speech import spoken
from leadline.plugin.hosts.openclaw.turns import TurnContext
from leadline.plugin.operations.request_body import RequestBody

_TELLING_DETAILS = ("status", "deliveryStatus", "success", "dryRun", "changed", "sentBeforeError", "sessionId")
_EXIT_CODE = re.compile(r"Exit code (\d{1,3})")


class HookCall(RequestBody):
    event: Json = Field(default_factory=dict)
    context: TurnContext = Field(default_factory=TurnContext)
    deadline: float | None = None
    """When the shim stops waiting, in milliseconds since the epoch."""

    @property
    def abandoned(self) -> bool:
        return self.deadline is not None and time.time() * 1000 > self.deadline

    def text(self, key: str) -> str:
        return str(self.event.get(key) or "")

    @property
    def request(self) -> str:
        """Returns what the user wrote, without the gateway's own notes, which would read as a request for text."""
        paragraphs = self.text("prompt").split("\n\n")
        own = (one for one in paragraphs if not one.startswith("Delivery: ") and "⟦openclaw:ctx⟧" not in one)
        return self.text("currentUserMessage") or "\n\n".join(own)

    def answer(self, speaker: Speaker) -> Answer:
        text = spoken(self.text("lastAssistantMessage"), prompted=speaker.prompted)
        return Answer(text, self.event.get("toolResultIds"), self.event.get("supplied"))

    def part(self, *keys: str) -> Json:
        found: object = self.event
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}

    def tool_call(self, at: object, runner: str = runners.OWN) -> ToolCall:
        return condense(self.whole_call(at, runner))

    def whole_call(self, at: object, runner: str = runners.OWN) -> ToolCall:
        """Returns the call with nothing cut or masked."""
        name, params, details = self.event.get("toolName"), self.part("params"), self.part("result", "details")
        result, error = self.part("result"), self.event.get("error")
        # Another runner's own tools give bare text, or blocks of it, or whatever an MCP server returned.
        is_bare = not result.keys() & {"content", "details"}
        # The gateway cuts the text of a result short, but not a finished command's `aggregated`.
        is_whole = details.get("exitCode") is not None and "aggregated" in details
        output = details["aggregated"] if is_whole else self.event.get("result") if is_bare else _texts(result)
        failed = details.get("status") in ("error", "failed", "blocked", "forbidden") or details.get("ok") is False
        failed |= result.get("isError") is True or (is_bare and self.part("ending").get("isError") is True)
        call = {
            "name": name,
            "command": self._subject(params, details),
            "params": params,
            "exitCode": self._bare_exit_code(runner) if is_bare and name == "exec" else details.get("exitCode"),
            "output": output,
            "details": {key: details[key] for key in _TELLING_DETAILS if key in details} or None,
            "error": error or (json.dumps(details.get("error") or "it failed") if failed and name != "exec" else None),
            "cwd": details.get("cwd"),
            "at": at,
        }
        return ToolCall.model_validate(call)

    def _bare_exit_code(self, runner: str) -> object:
        if told := [part["exitCode"] for part in (self.part("ending"), self.part("result")) if "exitCode" in part]:
            return told[0]
        if runner != runners.CLAUDE_CLI or self.part("params").get("run_in_background"):
            return None
        # Claude Code reports any code but 0 as an error, and names it first.
        named = _EXIT_CODE.search(f"{self.text('error')[:100]} {self.text('result')[:100]}")
        return (named and named[1]) if self.event.get("error") else 0

    def _subject(self, params: Json, details: Json) -> object:
        if self.event.get("toolName") in ("leadline", "barnacle"):
            wrote = details.get("created") or details.get("updated")
            return self.part("result", "details", "project").get("id") if wrote else None
        return params.get("input") if self.event.get("toolName") == "apply_patch" else None


def _texts(result: Json) -> str:
    blocks = result.get("content")
    if not isinstance(blocks, list):
        return str(blocks or "")
    return "\n".join(str(block.get("text", "")) for block in blocks if isinstance(block, dict))
