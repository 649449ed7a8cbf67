"""Finds the gateway's transcripts, and works out whose each one is."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from leadline.auditor.claims.effects.table import Table
from leadline.auditor.scan.past import PastConversation, PastTurn
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import read_json
from leadline.bridges.foreign_database import ForeignDatabase
from leadline.plugin.hosts.history.importer import HistoryFile, Importer, refuse_newer
from leadline.plugin.hosts.history.values import moment_of, part
from leadline.plugin.hosts.openclaw import config_file
from leadline.plugin.hosts.openclaw.effects import openclaw_table
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig
from leadline.plugin.hosts.openclaw.history import job_runs, stores
from leadline.plugin.hosts.openclaw.history.transcript import NEWEST_TRANSCRIPT, TranscriptSetting

_NEWEST_AGENT_SCHEMA, _NEWEST_STATE_SCHEMA, _NEWEST_COLD_ARCHIVE = 23, 18, 1
_IN_THE_STATE = (
    *("agents/*/agent/openclaw-agent*.sqlite", "state/openclaw.sqlite", "cron/runs/*.jsonl*", "sessions/*.jsonl*"),
    *("agents/*/sessions/**/*.jsonl*", "agents/*/session-sqlite-import-archive/**/*.jsonl*"),
)
_NO_TRANSCRIPT = re.compile(r"\.(?:trajectory|checkpoint|acp-stream)[.-]|\.(?:lock|tmp|json)$")
_CHAT = re.compile(r"agent:[^:]+:(?:([^:]+):(?:[^:]+:)?)?(group|channel|direct|dm):([^:]+)")


class OpenClawImporter(Importer):
    host, title = "openclaw", "OpenClaw"

    def __init__(self) -> None:
        self._keys: dict[Path, dict[str, str]] = {}
        self._configs: dict[Path, GatewayConfig] = {}

    def usual_folders(self) -> list[Path]:
        chosen = config_file.state_dir()
        if os.environ.keys() & {"OPENCLAW_STATE_DIR", "OPENCLAW_PROFILE"}:
            return [chosen]
        return [chosen, *sorted(chosen.parent.glob(".openclaw-*")), chosen.parent / ".clawdbot"]

    def files_in(self, folder: Path) -> list[Path] | None:
        signs = ("openclaw.json", "clawdbot.json", "agents/*/sessions/", *_IN_THE_STATE[:2])
        if not folder.name.startswith(".openclaw") and not any(any(folder.glob(sign)) for sign in signs):
            return None
        found = [path for pattern in _IN_THE_STATE for path in folder.glob(pattern)]
        if isinstance(store := config_file.dig(self._config(folder).data, "session", "store"), str):
            moved = config_file.user_path(store.replace("{agentId}", "*"))
            for pattern in (
                moved.with_name("*.sqlite"),
                moved.with_name("*.jsonl*"),
                moved.parents[0] / "../agent/*.sqlite",
            ):
                found += Path(moved.anchor).glob(os.path.relpath(pattern, moved.anchor))
        return [path for path in found if not _NO_TRANSCRIPT.search(path.name)]

    def of_record(self, path: Path, record: Json) -> HistoryFile | None:
        if record.get("action") == "finished" and "jobId" in record:
            return HistoryFile(job_runs=job_runs.runs_in_lines(path))
        if record.get("kind") == "header" and "sessionId" in record:
            refuse_newer("the archive", record.get("version"), _NEWEST_COLD_ARCHIVE)
        elif record.get("type") == "session":
            refuse_newer("the transcript", record.get("version"), NEWEST_TRANSCRIPT)
        elif record.get("type") != "message" or "role" not in part(record, "message"):
            return None
        if _NO_TRANSCRIPT.search(path.name) and ".jsonl" in path.name:
            return HistoryFile()
        named = record.get("id") if record.get("type") == "session" else record.get("sessionId")
        session, began = str(named or path.name.partition(".")[0]), moment_of(record.get("timestamp"))
        key = self._keys_beside(path.parent.parent if path.parent.name == "cold" else path.parent).get(session, "")
        return HistoryFile([self._conversation(path, session, key, partial(stores.turns_in_lines, path), began)])

    def of_database(self, database: ForeignDatabase) -> HistoryFile | None:
        if database.columns(stores.EVENTS):
            refuse_newer("its schema", database.version(), _NEWEST_AGENT_SCHEMA)
            return HistoryFile([*self._in_rows(database), *self._in_archives(database)])
        if database.columns("task_runs") or database.columns("cron_jobs"):
            refuse_newer("its schema", database.version(), _NEWEST_STATE_SCHEMA)
            return HistoryFile(job_runs=job_runs.runs_in_database(database))
        return None

    def tables(self) -> list[Table]:
        return [openclaw_table()]

    def _in_rows(self, database: ForeignDatabase) -> Iterator[PastConversation]:
        keys, rewound = _keys_in(database), defaultdict[str, frozenset[str]](frozenset)
        place = {session: position for position, session in enumerate(keys)}
        # A rewind copies the transcript, and only in the copy are the events that it leaves behind marked so.
        for session in sorted(database.distinct(stores.EVENTS, "session_id"), key=lambda one: -place.get(one, -1)):
            key = keys.get(session, "")
            first, last = (
                next(iter(stores.events_in_rows(database, session, way)))[1] or {} for way in ("seq", "-seq")
            )
            read = partial(stores.turns_in_rows, database, session, rewound[key])
            times = moment_of(first.get("timestamp")), moment_of(last.get("timestamp"))
            yield self._conversation(database.path, str(session), key, read, *times)
            for seq in (stores.dead_rows(database, session) or ()) if key else ():
                dead = stores.events_in_rows(database, session, seq=seq)
                rewound[key] |= {str(event.get("id")) for _, event in dead if event and "message" in event}

    def _in_archives(self, database: ForeignDatabase) -> Iterator[PastConversation]:
        keys = _keys_in(database)
        for table in (stores.ARCHIVES, stores.COLD):
            for row in database.rows(table, "rowid session_id session_key"):
                read = partial(stores.turns_in_archive, database, table, row["rowid"])
                key = str(row["session_key"] or keys.get(row["session_id"], ""))
                yield self._conversation(database.path, str(row["session_id"] or key), key, read)

    def _conversation(
        self,
        path: Path,
        session: str,
        key: str,
        read: Callable[..., Iterator[PastTurn]],
        began: datetime | None = None,
        ended: datetime | None = None,
    ) -> PastConversation:
        folder = next((parent for parent in path.parents if parent.parent.name == "agents"), None)
        agent = key.split(":")[1] if key.count(":") > 1 else folder.name if folder else "main"
        setting = TranscriptSetting(path, key, tuple(self._config(folder.parents[1]).owners) if folder else ())
        name = key * (":subagent:" in key)
        return PastConversation(
            self.host,
            f"{agent} ({self.title})",
            session,
            path,
            partial(read, setting),
            _place(key),
            name,
            began,
            ended,
            remembers=True,
        )

    def _config(self, state: Path) -> GatewayConfig:
        if state not in self._configs:
            self._configs[state] = GatewayConfig({})
            with suppress(LeadlineError, OSError):
                self._configs[state] = GatewayConfig(config_file.read_config(state / "openclaw.json"))
        return self._configs[state]

    def _keys_beside(self, folder: Path) -> dict[str, str]:
        """Returns the session key of each transcript in a folder, from the old index or from the database."""
        if folder not in self._keys:
            keys = self._keys[folder] = {}
            with suppress(LeadlineError):
                index = part(read_json(folder / "sessions.json"))
                keys |= {str(part(entry).get("sessionId")): key for key, entry in index.items()}
            with suppress(LeadlineError, OSError):
                keys |= _keys_in(ForeignDatabase(folder.parent / "agent/openclaw-agent.sqlite"))
        return self._keys[folder]


def _keys_in(database: ForeignDatabase) -> dict[str, str]:
    """Returns each transcript's session key, oldest first."""
    rows = (
        row for table in ("session_windows", stores.ARCHIVES) for row in database.rows(table, "session_id session_key")
    )
    keys = {row["session_id"]: str(row["session_key"] or "") for row in rows}
    current = database.rows("session_nodes", "current_session_id session_key")
    return keys | {row["current_session_id"]: str(row["session_key"]) for row in current}


def _place(key: str) -> str:
    """Names a chat. Its id may be a phone number, of which a page that is passed on shows only the end."""
    if chat := _CHAT.match(key):
        kind = "chat with" if chat[2] in ("direct", "dm") else chat[2]
        return " ".join(
            filter(None, ("the", (chat[1] or "").capitalize(), kind, re.sub(r"^\+?\d{6,}(?=\d{4})", "…", chat[3])))
        )
    name = key.split(":", 2)[-1]
    return (
        "a sub-agent"
        if ":subagent:" in key
        else ""
        if not key or ":cron:" in key
        else f"the {name.partition(':')[0]} chat"
    )
