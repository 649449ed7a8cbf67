"""Imports Claude Code's history: one JSON Lines file for each session, and one for each of its sub-agents."""

import re
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path, PurePath

from leadline.auditor.claims.effects.table import Table
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.scan.past import Complain, PastConversation, PastTurn
from leadline.bridges.base.document import Json
from leadline.bridges.json_lines import records
from leadline.plugin.hosts.history.branches import TreeNode, live_events
from leadline.plugin.hosts.history.importer import HistoryFile, Importer, files_under, named_folder
from leadline.plugin.hosts.history.turn_builder import TurnBuilder
from leadline.plugin.hosts.history.values import CUT, blocks_of, moment_of, part, status, text_of, tool_call

_NOTES = re.compile(r"<(system-reminder|ide_\w+|command-message)>.*?</\1>|</?command-(?:name|args)>", re.S)
_NO_REQUEST = ("<local-command-", "<bash-", "Caveat: ", "Stop hook feedback")
_NOTIFICATION = re.compile(r"\s*<(?:task|bash|agent)-notification>")
_ENDED_COMMAND = re.compile(r"<(?:task|shell)-id>([\w-]+)<.*?<summary>(.*exit code (\d{1,3}))", re.S)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? (\d{1,3})\n?")
_NEVER_RAN = re.compile(r"<tool_use_error>|permission|doesn't want to|hook|denied|blocked|approval|interrupted", re.I)


class ClaudeCodeImporter(Importer):
    host, title = "claude-code", "Claude Code"

    def usual_folders(self) -> list[Path]:
        return named_folder("CLAUDE_CONFIG_DIR", "~/.claude", "~/.config/claude")

    def files_in(self, folder: Path) -> list[Path] | None:
        projects = folder / "projects"
        if folder.name == "projects" and folder.parent.name == ".claude":
            projects = folder
        # A folder of that name may as well hold somebody's source code.
        is_its_own = projects.is_dir() and (projects.parent.name == ".claude" or any(projects.glob("-*/")))
        return files_under(projects) if is_its_own else None

    def of_record(self, path: Path, record: Json) -> HistoryFile | None:
        if record.get("type") not in ("user", "assistant") or not part(record, "message"):
            return None
        if not record.keys() & {"uuid", "sessionId"}:
            return None
        session = str(record.get("sessionId") or path.name.partition(".")[0])
        name = str(record.get("agentId") or path.stem) if record.get("isSidechain") else ""
        place = " in ".join(filter(None, ("a sub-agent" * bool(name), PurePath(str(record.get("cwd") or "")).name)))
        read = partial(turns_of, path, is_delegate=bool(name))
        began = moment_of(record.get("timestamp"))
        return HistoryFile([PastConversation(self.host, self.title, session, path, read, place, name, began)])

    def is_bookkeeping(self, record: Json) -> bool:
        return record.get("type") in ("summary", "file-history-snapshot") or {"type", "sessionId"} <= record.keys()

    def tables(self) -> list[Table]:
        return [Table.read(files(__package__) / "tools.toml")]


def turns_of(path: Path, complain: Complain, *, is_delegate: bool) -> Iterator[PastTurn]:
    return turns_in(path, TurnBuilder(path, complain), is_delegate=is_delegate)


def turns_in(source: Path | bytes, builder: TurnBuilder, *, is_delegate: bool = False) -> Iterator[PastTurn]:
    def node_of(event: Json) -> TreeNode | None:
        if bool(event.get("isSidechain")) != is_delegate:
            return None
        is_request = event.get("type") == "user" and not _results_in(event) and not event.get("isMeta")
        parent = event.get("parentUuid") or event.get("logicalParentUuid")
        return TreeNode(event.get("uuid"), parent, is_request, event.get("type") in ("user", "assistant"))

    return builder.run(live_events(partial(records, source), node_of), _Reader(builder, is_delegate).read)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(inner)
    else:
        yield str(value)


def _results_in(event: Json) -> list[Json]:
    return [block for block in blocks_of(part(event, "message").get("content")) if block.get("type") == "tool_result"]


class _Reader:
    def __init__(self, turns: TurnBuilder, is_delegate: bool) -> None:
        self.turns, self._is_delegate = turns, is_delegate
        self._message: object = None
        """The id of the model's latest message, whose blocks each have a line."""
        self._has_stopped = False

    def read(self, event: Json) -> None:
        # Early versions wrote a sub-agent's events among its parent's.
        is_aside = bool(event.get("isSidechain")) != self._is_delegate
        if event.get("type") == "assistant":
            self._from_model(event, is_aside=is_aside)
        elif event.get("type") == "user" and (results := _results_in(event)):
            for block in results:
                self._result(block, part(event, "toolUseResult"), event.get("cwd"))
        elif event.get("type") == "user" and not is_aside:
            self._from_user(event, text_of(event["message"].get("content")))
        elif attachment := part(event, "attachment"):
            if _NOTIFICATION.match(queued := text_of(attachment.get("prompt"))):
                self._notified(queued)
            elif attachment.get("type") != "prompt_snapshot":
                self.turns.given("\n".join(_texts_in(attachment)))

    def _from_model(self, event: Json, *, is_aside: bool) -> None:
        message, turns = event["message"], self.turns
        if message.get("model") == "<synthetic>" or event.get("isApiErrorMessage"):
            return
        is_same = message.get("id") is not None and message["id"] == self._message
        if self._has_stopped and not is_same:
            turns.close()
        self._message, self._has_stopped = message.get("id"), message.get("stop_reason") == "end_turn"
        turns.model = str(message.get("model") or "")
        for block in blocks_of(message.get("content")):
            if block.get("type") == "tool_use":
                turns.called(block.get("id"), block.get("name"), part(block, "input"))
            elif block.get("type") == "server_tool_use":
                turns.add(tool_call(block.get("name"), part(block, "input"), CUT))
            elif block.get("type") == "text" and not is_aside and message.get("stop_reason") == "tool_use":
                turns.narrated(block["text"])
            elif block.get("type") == "text" and not is_aside:
                turns.said(block["text"], (event.get("uuid"), event.get("timestamp")), adds_on=is_same)
                is_same = True

    def _from_user(self, event: Json, text: str) -> None:
        request = _NOTES.sub("", text).strip()
        if _NOTIFICATION.match(text):
            self._notified(text)
        elif text.startswith("[Request interrupted"):
            if not self._has_stopped:
                self.turns.take_back()
        elif event.get("isCompactSummary") or request.startswith("This session is being continued from"):
            self.turns.close()
            self.turns.summarised(text)
        elif event.get("isMeta") or request.startswith(_NO_REQUEST):
            self.turns.close()
            self.turns.given(re.sub(r"</?[a-z-]+>", "\n", text))
        else:
            self.turns.asked(request)
            self.turns.given(text * (text != request))

    def _notified(self, text: str) -> None:
        self.turns.handed_back(text)
        if ended := _ENDED_COMMAND.search(text[:4000]):
            self.turns.add(tool_call("TaskOutput", {"task_id": ended[1]}, ended[2], exitCode=ended[3]))

    def _result(self, block: Json, more: Json, cwd: object) -> None:
        name, params = self.turns.request_of(block.get("tool_use_id"))
        output, has_failed = text_of(block.get("content"), unread=CUT), block.get("is_error") is True
        output += CUT * output.startswith("<persisted-output>")
        if name in ("Bash", "PowerShell"):
            call = _command(params, output, more, has_failed=has_failed)
            call.cwd = str(cwd) if cwd else None
        else:
            is_started = more.get("status") == "async_launched"
            error = (output[:2000] or "it failed") if has_failed else None
            call = tool_call(name, params, output, error=error, details=status("started") * is_started)
        self.turns.add(call, [str(more["agentId"])] if more.get("agentId") else None)


def _command(params: Json, output: str, more: Json, *, has_failed: bool) -> ToolCall:
    """Reads a shell's result. Claude Code reports any exit code but 0 as an error, unless it has a meaning for it."""
    if named := has_failed and _EXIT_CODE.match(output):
        return tool_call("Bash", params, output[named.end() :], exitCode=named[1])
    if has_failed:
        is_refusal = _NEVER_RAN.search(output[:300]) or "timed out" in output[:300]
        return tool_call("Bash", params, output, **{"error": output[:2000]} if is_refusal else {"exitCode": 1})
    if task := more.get("backgroundTaskId"):
        return tool_call("Bash", params, output, details=status("running", sessionId=task))
    if params.get("run_in_background") or more.get("interrupted"):
        return tool_call("Bash", params, output, details=status("unknown"))
    output = "" if output == "(Bash completed with no output)" else output
    return tool_call("Bash", params, output, exitCode=int(bool(more.get("returnCodeInterpretation"))))
