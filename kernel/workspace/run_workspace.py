"""The `RunWorkspace`: all that a tool or a check may use. It leads to neither the ledger nor the model."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from leadline.auditor.checks.base import Environment
from leadline.bridges.base.file_search import walk
from leadline.bridges.base.process import Process
from leadline.kernel.state.extensions import NoteKeeper
from leadline.kernel.state.masks import Masker
from leadline.kernel.state.records import Grant, Run
from leadline.kernel.state.settings import Recipe
from leadline.kernel.workspace.changes import RunChanges

if TYPE_CHECKING:
    from leadline.bridges.mcp import Server

OUTPUT_FOLDER = "output"


@dataclass(frozen=True)
class RunWorkspace:
    run: Run
    folder: Path
    """The run's own folder in Leadline's home."""
    environment: Environment
    masker: Masker
    notes: NoteKeeper
    configured_servers: Mapping[str, Recipe]
    for_small_model: bool
    max_output: Callable[[], int]
    """Returns how many characters of a result the model is shown."""
    is_interrupted: Callable[[], bool]
    ask_operator: Callable[[Grant], bool] | None
    """None if no operator is present."""
    ask_question: Callable[[str], str] | None
    on_output: Callable[[str], None]
    on_status: Callable[[str], None]
    changes: RunChanges
    skill_folders: tuple[Path, ...]
    """Real paths that may be read, wherever they are."""
    may_ask: bool = True
    """Whether what needs a grant is put to the operator. If not, it is refused."""
    processes: list[Process] = field(default_factory=list)
    servers: dict[tuple[str, str], "Server | None"] = field(default_factory=dict)
    """The MCP servers by name and recipe, with None for one that did not start."""
    cleanup: ExitStack = field(default_factory=ExitStack)
    """Closed when the run ends or pauses."""

    @property
    def cwd(self) -> Path:
        return Path(self.run.workspace)

    @property
    def output_folder(self) -> Path:
        """Returns the folder for long output. It is the only part of the home that the sandbox can read."""
        return self.folder / OUTPUT_FOLDER

    def walk(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        return walk(folder, self.environment.private, self.run.root)
