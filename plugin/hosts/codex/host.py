"""Codex as a host of the gate."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from leadline.auditor.scan.past import PastTurn
from leadline.bridges.json_lines import records
from leadline.plugin.hosts.codex import history
from leadline.plugin.hosts.hooked.stop_event import TranscriptFormat
from leadline.plugin.hosts.hooked.stop_hooks import TranscriptHost


def _find_delegate(name: str, session: Path) -> Path | None:
    """A rollout is filed under the day on which it began, which for a delegate may be later than its parent's."""
    folders = [session.parent, *(folder for folder in session.parents if folder.name == "sessions")][:2]
    found = (path for folder in folders for path in folder.rglob(f"rollout-*{name}.jsonl"))
    return next(found, None) if re.fullmatch(r"[\w-]{1,100}", name) else None


def _turns_of_delegate(path: Path) -> Iterator[PastTurn]:
    with closing(records(path)) as lines:
        file = HOST.importer.of_record(path, next(lines, (0, None))[1] or {})
    for conversation in file.conversations if file else ():
        yield from conversation.turns(lambda problem: None)


class Codex(TranscriptHost):
    importer = history.CodexImporter()
    transcripts = TranscriptFormat(history.turns_in, _find_delegate, _turns_of_delegate, b'"type":"compacted"', 0.1)


HOST = Codex()
