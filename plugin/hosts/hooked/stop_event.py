"""What Claude Code and Codex give a hook: an event, and a transcript in the host's own format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from leadline.auditor.scan.past import PastTurn
from leadline.plugin.hosts.history.turn_builder import TurnBuilder
from leadline.plugin.operations.request_body import RequestBody


class StopHookEvent(RequestBody):
    session_id: str = Field(min_length=1, max_length=200)
    cwd: Path
    transcript_path: Path | None = None
    prompt: str = ""
    last_assistant_message: str | None = None
    stop_hook_active: bool = False


@dataclass(frozen=True)
class TranscriptFormat:
    turns_in: Callable[[bytes, TurnBuilder], Iterator[PastTurn]]
    find_delegate: Callable[[str, Path], Path | None]
    """Returns a delegate's transcript, from its name and its session's."""
    turns_of_delegate: Callable[[Path], Iterator[PastTurn]]
    compaction: bytes
    """What the line has that marks a compaction."""
    lag_seconds: float = 0
    """How long to wait for the transcript to hold a turn's last reply."""
