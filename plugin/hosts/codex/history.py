"""Imports Codex's history: one JSON Lines file, called a rollout, for each session and each sub-agent."""

import re
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path, PurePath

from leadline.auditor.claims.effects.table import Table
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.scan.past import Complain, PastConversation, PastTurn, Trigger
from leadline.bridges.base.document import Json
from leadline.bridges.json_lines import record_in, records
from leadline.plugin.hosts.codex import calls
from leadline.plugin.hosts.history.importer import HistoryFile, Importer, files_under, named_folder
from leadline.plugin.hosts.history.turn_builder import TurnBuilder
from leadline.plugin.hosts.history.values import CUT, arguments_of, blocks_of, moment_of, part, text_of, tool_call

_NO_REQUEST = re.compile(r"\s*(?:# AGENTS\.md instructions|<([a-z_]+)[^>]*>.*</\1>\s*\Z|</?image\b)", re.S)
_FROM_AN_EDITOR = "## My request for Codex:"
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")


class CodexImporter(Importer):
    host, title = "codex", "Codex"

    def usual_folders(self) -> list[Path]:
        return named_folder("CODEX_HOME", "~/.codex")

    def files_in(self, folder: Path) -> list[Path] | None:
        places = [folder / "sessions", folder / "archived_sessions"]
        if folder.name != ".codex" and not any(any(place.rglob("rollout-*")) for place in places if place.is_dir()):
            return None
        return [path for place in places for path in files_under(place)]

    def of_record(self, path: Path, record: Json) -> HistoryFile | None:
        is_earliest_form = {"id", "timestamp", "instructions"} <= record.keys()
        if not is_earliest_form and not (
            record.get("type") in ("session_meta", "response_item") and part(record, "payload")
        ):
            return None
        meta = record if is_earliest_form else part(record, "payload") if record["type"] == "session_meta" else {}
        session = str(meta.get("id") or path.name.partition(".")[0])
        is_delegate = bool(part(meta, "source").get("subagent"))
        place = " in ".join(filter(None, ("a sub-agent" * is_delegate, PurePath(str(meta.get("cwd") or "")).name)))
        read, began = (
            partial(_turns, path, meta.get("subagent_history_start_ordinal")),
            moment_of(record.get("timestamp")),
        )
        return HistoryFile(
            [PastConversation(self.host, self.title, session, path, read, place, session * is_delegate, began)]
        )

    def tables(self) -> list[Table]:
        return [Table.read(files(__package__) / "tools.toml")]


def _turns(path: Path, first_own: int | None, complain: Complain) -> Iterator[PastTurn]:
    """`first_own` is where a sub-agent's own events start, after the copy of its parent's."""
    reader = _Reader(TurnBuilder(path, complain))
    own = (
        pair
        for pair in records(path)
        if not (first_own and pair[1] and pair[1].get("ordinal", 0) in range(1, first_own))
    )
    return reader.turns.run(own, reader.read)


def turns_in(lines: bytes, builder: TurnBuilder) -> Iterator[PastTurn]:
    return builder.run(records(lines), _Reader(builder).read)


class _Reader:
    def __init__(self, turns: TurnBuilder) -> None:
        self.turns = turns
        self._origin = self._turn_id = ""
        """The first session of a line of forks, and the turn. A fork's copy of a turn has new times, but these."""
        self._direct: set[str] = set()
        """The calls that the model made itself. Their items would count them twice."""
        self._failed: set[str] = set()
        self._items_of_cell: list[ToolCall] = []
        self._delegates: list[str] = []
        self._spawned: list[str] = []
        self._last_reply = ""

    def read(self, event: Json) -> None:
        payload = part(event, "payload") or event
        kind = payload.get("type") or event.get("type")
        if event.get("type") == "session_meta":
            self._origin = str(payload.get("id"))
        elif event.get("type") == "turn_context":
            self.turns.model = str(payload.get("model") or "")
        elif event.get("type") == "compacted":
            self.turns.summarised(str(payload.get("message") or ""))
        elif event.get("type") == "event_msg":
            self._event(payload, event.get("timestamp"))
        elif kind == "message":
            self._message(payload, event.get("timestamp"))
        elif kind == "agent_message" and (text := text_of(payload.get("content"))):
            self.turns.asked("", Trigger.MACHINE) if "NEW_TASK" in text[:40] else self.turns.handed_back(text)
        elif kind in _CALLS:
            self._call(payload)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self._result(payload)
        elif kind == "web_search_call":
            self.turns.add(tool_call("web_search", part(payload, "action"), CUT))
        elif str(kind).endswith("_call"):
            self.turns.add(tool_call(str(kind).removesuffix("_call"), {}, CUT))
        elif "call_id" in payload and not str(kind).endswith("_output"):
            self.turns.gap()

    def _event(self, event: Json, at: object) -> None:
        kind, item = event.get("type"), part(event, "item")
        if kind == "task_started":
            self.turns.close()
            self._turn_id, self._last_reply = str(event.get("turn_id") or ""), ""
        elif kind == "task_complete":
            if (last := str(event.get("last_agent_message") or "")) and not self._last_reply:
                self._say(last, at)
            self.turns.close()
        elif kind == "turn_aborted":
            self.turns.take_back()
        elif kind == "mcp_tool_call_end":
            if "Err" in (result := part(event, "result")) or part(result, "Ok").get("isError"):
                self._failed.add(str(event.get("call_id")))
        elif kind == "item_completed" and item.get("type") == "SubAgentActivity":
            self._spawned += [str(item.get("agent_thread_id"))] * (item.get("kind") == "started")
        elif kind == "item_completed" and item.get("id") in self._direct:
            self._failed |= (
                {item["id"]} if item.get("type") == "McpToolCall" and item.get("status") == "failed" else set()
            )
        elif kind == "item_completed" and (call := calls.of_item(item)):
            self._items_of_cell.append(call)
            self.turns.close()
            self.turns.add(call)

    def _message(self, message: Json, at: object) -> None:
        texts = [text_of([block]) for block in blocks_of(message.get("content"))]
        if message.get("role") == "assistant":
            if message.get("phase") == "commentary":
                self.turns.narrated("\n".join(texts))
            else:
                self._say("\n".join(texts), at)
            return
        asked = [text for text in texts if text and message.get("role") == "user" and not _NO_REQUEST.match(text)]
        if asked:
            self.turns.asked("\n".join(asked).rpartition(_FROM_AN_EDITOR)[2].strip())
        elif "".join(texts).startswith("<subagent_notification>"):
            self.turns.handed_back()
        self.turns.given("\n".join(texts) * (texts != asked or _FROM_AN_EDITOR in texts[0]) if texts else "")

    def _say(self, text: str, at: object) -> None:
        self._last_reply = text
        self.turns.said(text, (self._origin, self._turn_id or at))

    def _call(self, call: Json) -> None:
        space, name = str(call.get("namespace") or ""), call.get("name") or "local_shell"
        given = call.get("arguments") or call.get("action")
        params = {"input": call["input"]} if "input" in call else arguments_of(given)
        self._direct.add(str(call.get("call_id")))
        self._items_of_cell, self._last_reply = [], ""
        self.turns.called(
            call.get("call_id"), f"{space.rstrip('_')}__{name}" if space.startswith("mcp") else name, params
        )

    def _result(self, result: Json) -> None:
        name, params = self.turns.request_of(call_id := str(result.get("call_id")))
        given = result.get("output")
        output = text_of(given.get("content") if isinstance(given, dict) else given, unread=CUT)
        if (name == "exec" and "input" in params) or "cell_id" in params:
            self.turns.given(output)
            for unrecorded in calls.unrecorded_in(str(params.get("input", "")), output, self._items_of_cell):
                self.turns.add(unrecorded)
            return
        call = calls.result_of(name, params, output, has_failed=call_id in self._failed)
        if name == "spawn_agent":
            started, self._spawned = self._spawned or [str((record_in(output) or {}).get("agent_id"))], []
            self._delegates += started
            self.turns.add(call, started)
        elif name == "wait_agent" or (name == "wait" and "ids" in params):
            self.turns.add(call.model_copy(update={"name": "wait_agent"}), self._delegates)
        else:
            self.turns.add(call)
