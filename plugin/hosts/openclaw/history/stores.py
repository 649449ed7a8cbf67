"""Reads the gateway's transcripts out of the places that it keeps them: rows, files and compressed archives."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from leadline.auditor.scan.past import Complain, PastTurn
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.foreign_database import ForeignDatabase
from leadline.bridges.json_lines import record_in, records
from leadline.plugin.hosts.history.branches import live_events
from leadline.plugin.hosts.history.turn_builder import Events
from leadline.plugin.hosts.history.values import part
from leadline.plugin.hosts.openclaw.history.transcript import TranscriptSetting, node_of, turns_of

EVENTS, ARCHIVES, COLD = "transcript_events", "session_transcript_archives", "session_transcript_cold_archives"
_ACTIVE = "session_transcript_active_events"


def events_in_rows(database: ForeignDatabase, session: str, order: str = "seq", **equal: object) -> Events:
    for row in database.rows(EVENTS, "seq event_json event_zstd created_at", order, session_id=session, **equal):
        # The JSON in a blob has no line breaks of its own, so it is one record.
        packed = (
            (event for _, event in records(row["event_zstd"])) if isinstance(row["event_zstd"], bytes) else iter(())
        )
        event = record_in(row["event_json"]) if isinstance(row["event_json"], str) else next(packed, None)
        yield row["seq"], event and {"timestamp": row["created_at"]} | event


def dead_rows(database: ForeignDatabase, session: str) -> set[int] | None:
    """Returns the rows that are not on the live branch, or None if the gateway has not listed that."""
    return database.unlisted((EVENTS, "seq"), (_ACTIVE, "event_seq"), session_id=session)


def turns_in_rows(
    database: ForeignDatabase, session: str, rewound: frozenset[str], setting: TranscriptSetting, complain: Complain
) -> Iterator[PastTurn]:
    """`rewound` has the ids of events that a later copy of this transcript has left behind."""
    read, dead = partial(events_in_rows, database, session), dead_rows(database, session)
    events = (
        live_events(read, node_of)
        if dead is None
        else (pair for pair in read() if pair[0] not in dead or _is_header(pair[1]))
    )
    return turns_of(
        (pair for pair in events if not pair[1] or str(pair[1].get("id")) not in rewound), setting, complain, "row"
    )


def _is_header(event: Json | None) -> bool:
    return bool(event and event.get("type") == "session")


def events_in_lines(source: Path | bytes) -> Events:
    """A cold archive wraps each event in a copy of its row, and has other rows too."""
    for number, record in records(source):
        if record is None or "kind" not in record or "type" in record:
            yield number, record
        elif record["kind"] == "event":
            yield number, record_in(str(part(record, "row").get("event_json")))


def turns_in_lines(source: Path | bytes, setting: TranscriptSetting, complain: Complain) -> Iterator[PastTurn]:
    return turns_of(live_events(partial(events_in_lines, source), node_of), setting, complain, "line")


def turns_in_archive(
    database: ForeignDatabase, table: str, number: int, setting: TranscriptSetting, complain: Complain
) -> Iterator[PastTurn]:
    for row in database.rows(table, "archive_blob archive_name", rowid=number):
        name, blob = Path(str(row["archive_name"])).name, row["archive_blob"]
        source = blob.encode() if isinstance(blob, str) else blob or database.path.parents[1] / "sessions/cold" / name
        if isinstance(source, Path) and not source.is_file():
            raise LeadlineError(f"the archive {name} that it points to is missing; the rest was read")
        yield from turns_in_lines(source, setting, complain)
