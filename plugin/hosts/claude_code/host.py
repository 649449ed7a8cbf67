"""Claude Code as a host of the gate."""

import re
from functools import partial
from pathlib import Path

from leadline.plugin.hosts.claude_code import history
from leadline.plugin.hosts.hooked.stop_event import TranscriptFormat
from leadline.plugin.hosts.hooked.stop_hooks import TranscriptHost


def _find_delegate(name: str, session: Path) -> Path | None:
    file = f"agent-{name}.jsonl"
    places = (session.with_suffix("") / "subagents" / file, session.parent / file)
    return next(filter(Path.is_file, places), None) if re.fullmatch(r"[\w-]{1,100}", name) else None


class ClaudeCode(TranscriptHost):
    importer = history.ClaudeCodeImporter()
    transcripts = TranscriptFormat(
        history.turns_in,
        _find_delegate,
        partial(history.turns_of, is_delegate=True, complain=lambda problem: None),
        compaction=b'"compact_boundary"',
        lag_seconds=0.6,  # It writes every tenth of a second.
    )


HOST = ClaudeCode()
