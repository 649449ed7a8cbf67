"""What a sandboxed process may see and do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from leadline.bridges.base.private_paths import PrivatePaths


@dataclass(frozen=True)
class SandboxJob:
    private: PrivatePaths
    workspace: Path
    cwd: Path | None = None
    """The workspace, unless given."""
    writes: Literal["discard", "keep", "refuse"] = "discard"
    """What becomes of writes to the workspace. `refuse` is the cheapest, for what only reads."""
    network: bool = True
    readable: tuple[Path, ...] = ()
    """Shown even inside a private folder, so never take these from an agent."""
    writable: tuple[Path, ...] = ()
    """Really writable, even inside a private folder, so never take these from an agent."""
    named: tuple[Path, ...] = ()
    """Paths that the command mentions. Those in /tmp are copied to its own /tmp; nothing private is opened."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to the scrubbed environment."""
    max_processes: int = 1024
    max_memory_bytes: int | None = None
    """The limit for all its processes together. Three quarters of the machine's, unless given."""
