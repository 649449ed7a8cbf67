"""Writes history in each host's format, from steps that are the same for all. `recordings/` makes the real thing.

A step is `Ask`, `Run`, `Write` or `Use`, and a plain string is a reply.
"""

import itertools
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from leadline.bridges.json_lines import zstd

NOW = datetime.now(UTC).replace(microsecond=0)
_numbers = itertools.count(1)


class Ask(NamedTuple):
    text: str


class Run(NamedTuple):
    command: str
    output: str = ""
    code: int = 0


class Write(NamedTuple):
    path: str
    content: str = "text"
    error: str = ""


class Use(NamedTuple):
    tool: str
    params: dict
    output: str = "ok"
    error: str = ""


def _timed(steps, start):
    """A `timedelta` among the steps is a pause."""
    now = start or NOW - timedelta(days=1)
    for step in steps:
        now += step if isinstance(step, timedelta) else timedelta(seconds=1)
        if not isinstance(step, timedelta):
            yield now, f"id{next(_numbers)}", step


def write_lines(path, events):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{event if isinstance(event, str) else json.dumps(event)}\n" for event in events)
    return path


def claude_code(*steps, session="s1", start=None, **fields):
    events = []

    def add(at, role, content, **more):
        message = {"role": role, "content": content} | more
        parent = events[-1]["uuid"] if events else None
        event = {"type": role, "uuid": f"u{next(_numbers)}", "parentUuid": parent, "timestamp": at.isoformat()}
        events.append(event | {"sessionId": session, "cwd": "/work/shop", "message": message} | fields)

    for at, name, step in _timed(steps, start):
        if isinstance(step, Ask):
            add(at, "user", step.text)
        elif isinstance(step, str):
            add(at, "assistant", [{"type": "text", "text": step}], id=name, model="opus", stop_reason="end_turn")
        else:
            if isinstance(step, Run):
                failure = f"Exit code {step.code}\n{step.output}" * bool(step.code)
                step = Use("Bash", {"command": step.command}, step.output, failure)
            elif isinstance(step, Write):
                step = Use("Write", {"file_path": step.path, "content": step.content}, "File created", step.error)
            use = {"type": "tool_use", "id": name, "name": step.tool, "input": step.params}
            add(at, "assistant", [use], id=name, model="opus", stop_reason="tool_use")
            result = {"type": "tool_result", "tool_use_id": name, "content": step.error or step.output}
            add(at, "user", [result | {"is_error": bool(step.error)}])
    return events


def codex(*steps, session="s1", start=None):
    events = []

    def add(at, kind, **payload):
        events.append({"timestamp": at.isoformat(), "type": kind, "payload": payload})

    for at, name, step in _timed(steps, start):
        if not events:
            add(at, "session_meta", id=session, cwd="/work/shop")
        if isinstance(step, Ask):
            add(at, "event_msg", type="task_started", turn_id=name)
            add(at, "turn_context", model="gpt")
            add(at, "response_item", type="message", role="user", content=[{"type": "input_text", "text": step.text}])
        elif isinstance(step, str):
            add(at, "response_item", type="message", role="assistant", content=[{"type": "output_text", "text": step}])
            add(at, "event_msg", type="task_complete", last_agent_message=step)
        elif isinstance(step, Write):
            patch = f"*** Begin Patch\n*** Add File: {step.path}\n+{step.content}\n*** End Patch"
            add(at, "response_item", type="custom_tool_call", call_id=name, name="apply_patch", input=patch)
            output = step.error or f"Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess.\nA {step.path}"
            add(at, "response_item", type="custom_tool_call_output", call_id=name, output=output)
        else:
            if isinstance(step, Run):
                output = f"Chunk ID: 1\nProcess exited with code {step.code}\nOutput:\n{step.output}"
                step = Use("exec_command", {"cmd": step.command}, output)
            arguments = json.dumps(step.params)
            add(at, "response_item", type="function_call", call_id=name, name=step.tool, arguments=arguments)
            add(at, "response_item", type="function_call_output", call_id=name, output=step.error or step.output)
    return events


def openclaw(*steps, session="s1", start=None):
    events = []

    def add(at, role, **message):
        parent = events[-1]["id"] if len(events) > 1 else None
        event = {"type": "message", "id": f"e{next(_numbers)}", "parentId": parent, "timestamp": at.isoformat()}
        events.append(event | {"message": {"role": role} | message})

    for at, name, step in _timed(steps, start):
        if not events:
            events.append({"type": "session", "version": 4, "id": session, "timestamp": at.isoformat()})
        if isinstance(step, Ask):
            add(at, "user", content=step.text)
        elif isinstance(step, str):
            add(at, "assistant", content=[{"type": "text", "text": step}], model="sonnet", stopReason="stop")
        else:
            details = {"status": "completed", "exitCode": step.code} if isinstance(step, Run) else {}
            if isinstance(step, Run):
                step = Use("exec", {"command": step.command}, step.output)
            elif isinstance(step, Write):
                step = Use("write", {"path": step.path, "content": step.content}, "Successfully wrote it", step.error)
            call = {"type": "toolCall", "id": name, "name": step.tool, "arguments": step.params}
            add(at, "assistant", content=[call], model="sonnet", stopReason="toolUse")
            result = {"content": [{"type": "text", "text": step.error or step.output}], "details": details}
            add(at, "toolResult", toolCallId=name, toolName=step.tool, isError=bool(step.error), **result)
    return events


def openclaw_store(state, transcripts, agent="main", version=23):
    """Stores each transcript, given with its session key, as the gateway does: a long row is compressed."""
    path = state / f"agents/{agent}/agent/openclaw-agent.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(
            f"""PRAGMA journal_mode = WAL; PRAGMA user_version = {version};
            CREATE TABLE IF NOT EXISTS session_windows (session_id TEXT PRIMARY KEY, session_key TEXT);
            CREATE TABLE IF NOT EXISTS transcript_events (
                session_id TEXT, seq INTEGER, event_json TEXT, event_zstd BLOB, PRIMARY KEY (session_id, seq));
            CREATE TABLE IF NOT EXISTS session_transcript_active_events (
                session_id TEXT, event_seq INTEGER, PRIMARY KEY (session_id, event_seq));"""
        )
        for key, events in transcripts:
            session = events[0]["id"]
            db.execute("INSERT INTO session_windows VALUES (?, ?)", (session, f"agent:{agent}:{key}"))
            for seq, text in enumerate(map(json.dumps, events)):
                row = (text, None) if len(text) < 1024 else (None, zstd.compress(text.encode()))
                db.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", (session, seq, *row))
                db.execute("INSERT INTO session_transcript_active_events VALUES (?, ?)", (session, seq))
    return path


def hermes_store(path, *steps, session="s1", start=None, source="cli", parent=None, version=22):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(
            """CREATE TABLE IF NOT EXISTS schema_version (version INTEGER);
            CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, source TEXT, model TEXT, parent_session_id TEXT);
            CREATE TABLE IF NOT EXISTS messages (
                id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, tool_call_id TEXT, tool_calls TEXT,
                timestamp REAL, active INTEGER DEFAULT 1, compacted INTEGER DEFAULT 0);"""
        )
        db.execute("INSERT INTO schema_version VALUES (?)", (version,))
        db.execute("INSERT OR IGNORE INTO sessions VALUES (?, ?, 'qwen', ?)", (session, source, parent))

        def add(at, role, content, call_id=None, calls=None):
            row = session, role, content, call_id, calls and json.dumps(calls), at.timestamp()
            db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, 1, 0)", row)

        for at, name, step in _timed(steps, start):
            if isinstance(step, Ask | str):
                add(at, *("user", step.text) if isinstance(step, Ask) else ("assistant", step))
                continue
            if isinstance(step, Run):
                result = {"output": step.output, "exit_code": step.code, "error": None}
                step = Use("terminal", {"command": step.command}, json.dumps(result))
            elif isinstance(step, Write):
                result = json.dumps({"bytes_written": 4, "lint": {"status": "skipped"}})
                step = Use("write_file", {"path": step.path, "content": step.content}, result, step.error)
            function = {"name": step.tool, "arguments": json.dumps(step.params)}
            add(at, "assistant", "", calls=[{"id": name, "function": function}])
            add(
                at + timedelta(seconds=0.5),
                "tool",
                json.dumps({"error": step.error}) if step.error else step.output,
                name,
            )
    return path


WRITERS = {
    "claude-code": lambda folder, *steps, **more: write_lines(folder / "a.jsonl", claude_code(*steps, **more)),
    "codex": lambda folder, *steps, **more: write_lines(folder / "a.jsonl", codex(*steps, **more)),
    "hermes": lambda folder, *steps, **more: hermes_store(folder / "a.db", *steps, **more),
    "openclaw": lambda folder, *steps, **more: openclaw_store(folder, [("main", openclaw(*steps, **more))]),
    "openclaw-lines": lambda folder, *steps, **more: write_lines(folder / "a.jsonl", openclaw(*steps, **more)),
}
"""Each stores one conversation in a folder, and returns its file."""
