"""Turns a transcript's events into turns. An event is the same JSON in a row, a file and an archive."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from leadline.auditor.records.reply import Speaker
from leadline.auditor.scan.past import Complain, PastTurn, Trigger
from leadline.bridges.base.document import Json
from leadline.bridges.base.files import decode
from leadline.plugin.app.audiences import chat_key
from leadline.plugin.hosts.history.branches import TreeNode
from leadline.plugin.hosts.history.importer import refuse_newer
from leadline.plugin.hosts.history.turn_builder import Events, TurnBuilder
from leadline.plugin.hosts.history.values import arguments_of, blocks_of, part, text_of, tool_call
from leadline.plugin.hosts.openclaw import speech
from leadline.plugin.hosts.openclaw.history.results import stored_call
from leadline.plugin.hosts.openclaw.jobs import JOB_IN_PROMPT

NEWEST_TRANSCRIPT = 4
_NESTED, _NOT_THE_AGENT = "openclaw.nested-tool.v1", ("delivery-mirror", "gateway-injected")
_GATEWAY_NOTES = re.compile(
    r"^[^\n]{0,80}(?:\(untrusted[^\n)]*\):|⟦openclaw:ctx⟧)\n```json\n.*?\n```|^\[message_id: [^\]\n]*\]"
    r"|^System(?: \(untrusted\))?: \[[^\n]*|^\[[^\]\n]{0,120}\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,20}\] ",
    re.S | re.M,
)
_HANDBACK = re.compile(
    r"\[System Message\]|\[Internal task completion|A (?:background|subagent) task\b|OpenClaw runtime context"
    r"|<<<BEGIN_OPENCLAW_INTERNAL|An async command|\[Queued announce"
)
_HEARTBEAT = re.compile(r"\[OpenClaw heartbeat|Read HEARTBEAT\.md if it exists")
_REMINDER = re.compile(r"\[OpenClaw cron wake|A scheduled (?:reminder|cron event)")
_MOST_NOTES, _LONGEST_NOTE = 40, 60_000


@dataclass(frozen=True)
class TranscriptSetting:
    """What is known of a transcript from outside it."""

    path: Path
    session_key: str = ""
    owners: tuple[str, ...] = ()
    """As `channel:id`. What a job sends to them with a tool is its report."""


def node_of(event: Json) -> TreeNode | None:
    """Places an event in the tree. A `leaf` records a rewind, to the event that it names."""
    message = part(event, "message")
    is_answer = message.get("stopReason") == "stop" and message.get("model") not in _NOT_THE_AGENT
    parent = event.get("targetId") if event.get("type") == "leaf" else event.get("parentId")
    return TreeNode(
        event.get("id"), parent, message.get("role") == "user" or is_answer, event.get("appendMode") != "side"
    )


def turns_of(events: Events, setting: TranscriptSetting, complain: Complain, unit: str) -> Iterator[PastTurn]:
    reader = _Reader(TurnBuilder(setting.path, complain), setting)
    return reader.turns.run(events, reader.read, unit)


class _Reader:
    def __init__(self, turns: TurnBuilder, setting: TranscriptSetting) -> None:
        self.turns, self._is_for_a_person, self._run = turns, True, None
        self._chat = setting.session_key.partition(":topic:")[0].partition(":thread:")[0].rpartition(":")[2]
        self._owners = {owner.partition(":")[2] for owner in setting.owners}
        self._sender, self._sent, self._has_calls = "", "", False
        self._wrappers: dict[str, Json | None] = {}
        """The arguments of each wrapper that is under way, or None once a call inside it has been seen."""

    def read(self, event: Json) -> None:
        kind, message = event.get("type"), part(event, "message")
        if kind == "session":
            refuse_newer("the transcript", event.get("version"), NEWEST_TRANSCRIPT)
            self._read_notes(event.get("cwd"))
        elif kind in ("compaction", "branch_summary"):
            self.turns.summarised(text_of(event.get("summary")))
        elif kind == "custom_message":
            self.turns.given(text_of(event.get("content")))
        elif kind == "model_change":
            self.turns.model = str(event.get("modelId") or "")
        elif message.get("role") == "user":
            self._from_user(message, text_of(message.get("content")))
        elif message.get("role") == "assistant":
            self._from_model(message, (event.get("id"), event.get("timestamp")))
        elif message.get("role") == "toolResult":
            self._result(message, (event.get("id"), event.get("timestamp")))
        elif message.get("customType") == _NESTED:
            self._nested(part(message, "details"), (event.get("id"), event.get("timestamp")))
        elif kind == "message":
            self.turns.given(text_of(event["message"].get("content") or message.get("output")))

    def _read_notes(self, workspace: object) -> None:
        """The gateway shows the workspace's notes to the model and stores no copy. Today's may excuse an id."""
        with suppress(OSError, ValueError):
            for path in sorted(Path(str(workspace)).glob("*.md"))[:_MOST_NOTES] if workspace else ():
                if path.is_file():
                    with path.open("rb") as file:
                        self.turns.given(decode(file.read(_LONGEST_NOTE)))

    def _from_user(self, message: Json, text: str) -> None:
        source, request = part(message, "provenance"), _GATEWAY_NOTES.sub("", text).strip()
        tool, self._run = str(source.get("sourceTool") or ""), None
        if request.startswith("[Leadline]"):
            self.turns.given(text)
            return
        if tool.startswith(("subagent", "exec")) or _HANDBACK.match(request) or _HANDBACK.match(text):
            self.turns.handed_back(text)
            return
        if named := JOB_IN_PROMPT.match(request):
            job, request = named[2] or named[1], request[named.end() :].partition("\nCurrent time:")[0].strip()
        elif tool == "heartbeat" or _HEARTBEAT.match(request):
            job = "the heartbeat"
        else:
            job = "a job in the main chat" * bool(tool == "cron" or _REMINDER.match(request))
        self._is_for_a_person = not job and source.get("kind") not in ("inter_session", "internal_system")
        self._sender, self._sent, self._has_calls = str(part(message, "__openclaw").get("senderId") or ""), "", False
        request = request.partition("[Subagent Task]\n")[2].rpartition("\n\nBegin.")[0].strip() or request
        self.turns.asked(request, Trigger.PERSON if self._is_for_a_person else Trigger.MACHINE, job)
        self.turns.given(text * (text != request))

    def _from_model(self, message: Json, identity: object) -> None:
        turns, blocks, own = self.turns, blocks_of(message.get("content")), part(message, "__openclaw")
        text = text_of([block for block in blocks if "commentary" not in str(block.get("textSignature"))])
        if message.get("model") in _NOT_THE_AGENT:
            turns.posted(text)
            return
        # When a sub-agent reports back, the gateway starts a new run and stores no request for it.
        if self._run and own.get("runId") not in (None, self._run):
            turns.handed_back()
        self._run, turns.model = own.get("runId"), str(message.get("model") or turns.model)
        calls = [block for block in blocks if block.get("type") in ("toolCall", "toolUse", "tool_use")]
        turns.narrated(text * bool(calls))
        for call in calls:
            params = arguments_of(call.get("arguments") or call.get("input"))
            if _is_wrapper(call.get("name"), params):
                self._wrappers[str(call.get("id"))] = params
            else:
                turns.called(call.get("id"), call.get("name"), params)
        if calls or message.get("stopReason") in ("error", "aborted", "toolUse") or not text.strip():
            return
        if not self._has_calls and _may_hide_calls(message):
            turns.gap()
        said = speech.spoken(text, prompted=self._is_for_a_person)
        turns.said(re.sub(r"</?final>|<think>.*?</think>", "", said, flags=re.S) * (said != self._sent), identity)
        turns.close(even_if_silent=True)

    def _result(self, message: Json, identity: object) -> None:
        call_id, is_error = str(message.get("toolCallId")), message.get("isError") is True
        if call_id not in self._wrappers:
            name, params = self.turns.request_of(call_id)
            self._finish(name or str(message.get("toolName") or ""), params, message, identity, is_error)
        elif (params := self._wrappers.pop(call_id) or {}) and "args" in params:
            result = part(message, "details", "result") or message
            self._finish(str(params.get("id")).rpartition(":")[2], part(params, "args"), result, identity, is_error)
        else:
            self.turns.given(text_of(message.get("content")))
            # A cell that waited for something, with no call on record, may have done anything.
            if params and not is_error and "await" in str(params.get("code")):
                self.turns.add(tool_call("", {}))

    def _nested(self, call: Json, identity: object) -> None:
        parent, name = str(call.get("parentToolCallId")), str(call.get("toolName"))
        # A long input is not stored, but Tool Search's own call has it.
        params = call["input"] if isinstance(call.get("input"), dict) else part(self._wrappers.get(parent), "args")
        if parent in self._wrappers:
            self._wrappers[parent] = None
        if not params and isinstance(call.get("input"), str):
            self.turns.add(tool_call("", {}))
        elif not _is_wrapper(name, params):
            self._finish(name, params, part(call, "result"), identity, call.get("isError") is True)

    def _finish(self, name: str, params: Json, result: Json, identity: object, is_error: bool) -> None:
        from_codex = "mirrorIdentity" in part(result, "__openclaw")
        call = stored_call(name, params, result, is_error=is_error, from_codex=from_codex)
        self._has_calls = True
        if (sent := speech.tool_message(name, params, Speaker())) and sent.text and not call.error:
            to = chat_key(sent.chat.channel, sent.chat.to).partition(":")[2] if sent.chat else ""
            if not sent.is_addressed or self._is_its_user(to):
                self._sent = sent.text
                self.turns.said(sent.text, identity)
                self.turns.close()
            self.turns.posted(sent.text)
        if name == "sessions_spawn":
            child = (part(result, "details") or arguments_of(call.output)).get("childSessionKey")
            self.turns.add(call, [str(child)] if child else [])
        else:
            self.turns.add(call)

    def _is_its_user(self, address: str) -> bool:
        """What is written to a third person is no report. With no owner known, a job is taken to write to its own."""
        if self._sender:
            return address in (self._sender, self._chat)
        return address in (self._chat, *self._owners) or not (self._owners or self._is_for_a_person)


def _is_wrapper(name: object, params: Json) -> bool:
    return name in ("tool_call", "tool_search_code") or (name, True) in (
        ("exec", "code" in params),
        ("wait", "runId" in params),
    )


def _may_hide_calls(message: Json) -> bool:
    """Tells whether another runner made the turn, and may have left only its words in this transcript."""
    is_early_codex = "codex-app-server" in str(message.get("idempotencyKey")) and "runId" not in part(
        message, "__openclaw"
    )
    return message.get("api") == "cli" or message.get("model") == "acp-runtime" or is_early_codex
