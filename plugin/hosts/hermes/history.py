"""Imports Hermes's history, which is the tables `sessions` and `messages` of its `state.db`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.resources import files
from itertools import chain, pairwise
from pathlib import Path

from leadline.auditor.claims.effects.table import Table
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.scan.past import Complain, PastConversation, PastTurn, Trigger, key_of
from leadline.bridges.base.document import Json
from leadline.bridges.base.files import json_or_none
from leadline.bridges.foreign_database import ForeignDatabase
from leadline.plugin.hosts.history.importer import HistoryFile, Importer, named_folder, refuse_newer
from leadline.plugin.hosts.history.turn_builder import Events, TurnBuilder
from leadline.plugin.hosts.history.values import CUT, arguments_of, moment_of, part, status, text_of, tool_call

SILENT = "[SILENT]"
_NEWEST_SCHEMA, _IN_ONE_WRITE, _LONGEST_LINEAGE = 22, 0.0001, 3
_MESSAGE = "id role content tool_call_id tool_calls tool_name timestamp active compacted observed"
_SUMMARY = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]", "[PRIOR CONTEXT")
_NO_REQUEST = ("[System: ", "[Your active task list", "[IMPORTANT: MCP servers", "[Continuing toward", "[Leadline]")
_HANDBACK = ("[ASYNC DELEGATION", "[IMPORTANT: Background process", "[SYSTEM: Background process")
_LINT = re.compile(r"'lint': \{[^{}]{0,300}\}")
_PREAMBLE = re.compile(r"\A\[(?:(?:IMPORTANT|SYSTEM): You are running as a sch|System note:).*?\]\n\n", re.S)


class HermesImporter(Importer):
    host, title = "hermes", "Hermes"

    def usual_folders(self) -> list[Path]:
        return named_folder("HERMES_HOME", "~/.hermes")

    def files_in(self, folder: Path) -> list[Path] | None:
        is_its_own = folder.name == ".hermes" or all((folder / name).is_file() for name in ("state.db", "config.yaml"))
        return [*folder.glob("state.db"), *folder.glob("profiles/*/state.db")] if is_its_own else None

    def of_database(self, database: ForeignDatabase) -> HistoryFile | None:
        if not {"session_id", "tool_calls"} <= database.columns("messages") or "source" not in database.columns(
            "sessions"
        ):
            return None
        for row in database.rows("schema_version", "version"):
            refuse_newer("its schema", row["version"], _NEWEST_SCHEMA)
        columns = "id source model parent_session_id started_at title display_name model_config"
        sessions = {row["id"]: row for row in database.rows("sessions", columns)}
        return HistoryFile([self._conversation(database, session, sessions) for session in sessions.values()])

    def _conversation(self, database: ForeignDatabase, session: Json, sessions: dict[str, Json]) -> PastConversation:
        first, last = (next(_messages(database, session["id"], order), {}) for order in ("id", "-id"))
        parent, source, folder = session["parent_session_id"], str(session["source"]), database.path.parent
        is_delegate = source == "subagent" or "_delegate_from" in str(session["model_config"])
        # A session that was compressed or branched goes on in a child, which begins with copies of its rows.
        lineage = [session["id"]]
        while not is_delegate and parent in sessions and parent not in lineage and len(lineage) < _LONGEST_LINEAGE:
            lineage.insert(0, parent)
            parent = sessions[parent]["parent_session_id"]
        job = str(session["title"] or "a scheduled job").rpartition(" · ")[0] or str(
            session["title"] or "a scheduled job"
        )
        places = {"cli": "the terminal", "subagent": "a sub-agent", "cron": ""}
        return PastConversation(
            self.host,
            f"{self.title} ({folder.name})" if folder.parent.name == "profiles" else self.title,
            str(session["id"]),
            database.path,
            partial(_turns, database, lineage, str(session["model"] or ""), job * (source == "cron")),
            places.get(source, f"the {source.capitalize()} chat {session['display_name'] or ''}".strip()),
            _delegate_name(parent, _text(first.get("content"))) * is_delegate,
            moment_of(session["started_at"]),
            moment_of(last.get("timestamp")),
            remembers=True,
        )

    def tables(self) -> list[Table]:
        return [Table.read(files(__package__) / "tools.toml")]


def _delegate_name(parent: object, goal: object) -> str:
    return f"{parent} {key_of(str(goal).strip())}"


def _messages(database: ForeignDatabase, session: str, order: str = "id") -> Iterator[Json]:
    return database.rows("messages", _MESSAGE, order, session_id=session)


def _text(content: object) -> str:
    """A message of several parts is stored as JSON, behind a mark."""
    is_json = isinstance(content, str) and content.startswith("\0json:")
    return text_of(json_or_none(str(content)[6:]) if is_json else content, unread=CUT)


def _own_rows(database: ForeignDatabase, lineage: list[str]) -> Events:
    """Yields the session's rows, without those that were undone, and without the copies that compression makes."""

    def digest(row: Json) -> int:
        called = re.findall(r'"id": ?"([^"]*)"', str(row["tool_calls"]))
        return key_of(row["role"], row["tool_call_id"] or called or row["content"])

    seen = {digest(row): row["timestamp"] for older in lineage[:-1] for row in _messages(database, older)}
    is_leading, before = len(lineage) > 1, 0.0
    for row, following in pairwise(chain(_messages(database, lineage[-1]), [{"timestamp": 0}])):
        at, name = row["timestamp"], digest(row)
        gaps = (abs(at - other) for other in (before, following["timestamp"]) if isinstance(at, float))
        # A user may well say the same again, but only copies are written within the same instant.
        is_copy = name in seen and (is_leading or seen[name] == at or any(gap < _IN_ONE_WRITE for gap in gaps))
        is_leading &= is_copy or _text(row["content"]).startswith(_SUMMARY + _NO_REQUEST)
        seen.setdefault(name, at)
        before = at
        if not is_copy and (row["active"] != 0 or row["compacted"]):
            yield row["id"], row


def _turns(
    database: ForeignDatabase, lineage: list[str], model: str, job: str, complain: Complain
) -> Iterator[PastTurn]:
    turns = TurnBuilder(database.path, complain)
    turns.model = model
    for row in database.rows("sessions", "system_prompt", id=lineage[-1]):
        turns.given(str(row["system_prompt"] or ""))
    return turns.run(_own_rows(database, lineage), partial(_read, turns, lineage[-1], job), unit="message")


def _read(turns: TurnBuilder, session: str, job: str, row: Json) -> None:
    text = _text(row["content"])
    if row["role"] == "tool":
        name, params = turns.request_of(row["tool_call_id"])
        goals = [task.get("goal") for task in params.get("tasks") or [params] if isinstance(task, dict)]
        delegates = [_delegate_name(session, goal) for goal in goals] if name == "delegate_task" else None
        turns.add(result_of(name or str(row["tool_name"] or ""), params, text), delegates)
    elif row["role"] == "assistant" and (calls := json.loads(row["tool_calls"] or "null")):
        turns.narrated(text)
        for call in calls:
            function = part(call, "function") or call
            turns.called(call.get("id"), function.get("name"), arguments_of(function.get("arguments")))
    elif text.startswith(_SUMMARY):
        turns.summarised(text)
    elif text.startswith(_NO_REQUEST) or row["role"] not in ("user", "assistant") or row["observed"]:
        turns.given(text)
    elif row["role"] == "assistant":
        turns.said("" if SILENT in text else text, (session, row["id"], row["timestamp"]))
        turns.close(even_if_silent=True)
    elif is_handback(text):
        turns.handed_back(text)
    else:
        turns.asked(request_in(text), Trigger.MACHINE if job else Trigger.PERSON, job)


def is_handback(message: str) -> bool:
    return message.startswith(_HANDBACK)


def request_in(message: str) -> str:
    return _PREAMBLE.sub("", message)


def result_of(name: str, params: Json, text: str) -> ToolCall:
    """Most results are a JSON object, which advice for the model may follow."""
    result: Json = {}
    with suppress(ValueError):
        result = part(json.JSONDecoder().raw_decode(text)[0])
    error = result.get("error") or ("it failed" if result.get("success") is False else None)
    if name in ("terminal", "process") and result:
        output, code = str(result.get("output") or result.get("output_preview") or ""), result.get("exit_code")
        if params.get("background") and result.get("session_id"):
            return tool_call(name, params, output, details=status("running", sessionId=result["session_id"]))
        return tool_call(name, params, output, exitCode=None if code == -1 else code, error=error)
    # A file tool also tells how its linter did, which says nothing of the write.
    is_plain_write = name in ("write_file", "patch") and result and not error
    return tool_call(name, params, "written" if is_plain_write else _LINT.sub("", text), error=error)
