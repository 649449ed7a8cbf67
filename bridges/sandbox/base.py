"""Provides what all backends share: a scratch folder, a scrubbed environment, and a keeper that ends every process."""

import contextlib
import json
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from leadline.bridges.base import process
from leadline.bridges.base.private_paths import real
from leadline.bridges.sandbox import environment, scratch
from leadline.bridges.sandbox.job import FileView, SandboxJob
from leadline.bridges.sandbox.run_folders import scratch_folder

MAX_COLLECTED_BYTES = 64 * 1024 * 1024
_START_KEEPER = "import sys; sys.path.append(sys.argv[1]); from keeper.main import main; main(sys.argv[2])"
# The command travels in a variable, so that `pgrep -f` cannot match the shell that runs it.
_EVALUATE = 'eval "unset LEADLINE_COMMAND; $LEADLINE_COMMAND"'


@dataclass(frozen=True)
class Launch:
    """How to start a command in a process group of its own. Killing that process ends all that it started."""

    argv: list[str]
    env: dict[str, str]
    cwd: Path


@dataclass(frozen=True)
class SandboxResult:
    exit_code: int | None
    """None when the time ran out."""
    output: str
    """Both streams. Paths in a scratch copy are given as the paths that they stand for."""
    truncated: bool
    files: dict[Path, bytes]
    """Those of the files asked for that the command wrote."""


@dataclass
class JobSetup:
    """The paths, variables and wrapper command for one job, which a backend fills in."""

    job: SandboxJob
    view: FileView
    scratch: Path
    """Writable for the command."""
    cwd: Path
    env: dict[str, str]
    prefix: list[str] = field(default_factory=list)
    confinement: Mapping[str, object] | None = None
    moved: dict[Path, Path] = field(default_factory=dict)
    """Paths that the command must know by another name."""
    write_targets: dict[Path, Path] = field(default_factory=dict)
    """Where writes to a path really go."""

    @property
    def tmp(self) -> Path:
        return self.scratch / "tmp"

    def roots(self) -> list[Path]:
        if self.job.writes != "discard" or self.view.access(self.cwd) == "write":
            return []
        return scratch.roots(real(self.job.workspace), self.cwd, self.view, self.scratch, self.job.home)

    def move_to_copy(self) -> None:
        """Moves the job to a copy, for backends without mounts. A project too large to copy stays put, read-only."""
        if self.job.writes == "discard":
            self.moved |= scratch.copy_named_files(self.job.named, self.tmp, self.view)
        mirror = self.scratch / "copy"
        for root in self.roots():
            target = mirror / root.relative_to("/")
            if scratch.copy(root, target, self.view, original=root):
                scratch.link_neighbours(root, mirror, self.view)
                self.moved[root] = target
                if (workspace := real(self.job.workspace)).is_relative_to(root):
                    self.moved[self.job.workspace] = target / workspace.relative_to(root)
                self.cwd = target / self.cwd.relative_to(root)
                break
        self.write_targets |= self.moved

    def to_sandbox_paths(self, text: str) -> str:
        places = {str(old): str(new) for old, new in self.moved.items()}
        for old, new in self.moved.items():
            if self.job.home in old.parents:
                below = old.relative_to(self.job.home)
                places |= {f"{home}/{below}": str(new) for home in ("~", "$HOME", "${HOME}")}
        return _replace_paths(text, places, before=r"(?<![\w./~}-])")

    def to_real_paths(self, text: str) -> str:
        return _replace_paths(text, {str(new): str(old) for old, new in reversed(self.moved.items())}, before="")

    def location_of(self, path: Path) -> Path:
        """Returns where the file really is that the command wrote to `path`."""
        path = real(path)
        if self.view.access(path) == "write":
            return path
        above = next((up for up in (path, *path.parents) if up in self.write_targets), None)
        return self.write_targets[above] / path.relative_to(above) if above else path


def _replace_paths(text: str, places: dict[str, str], before: str) -> str:
    if not places:
        return text
    names = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    return re.sub(rf"{before}(?:{names})(?![\w.-])", lambda match: places[match[0]], text)


class Sandbox:
    """The base of the backends. Used directly it is `off`, which only scrubs the environment and ends processes."""

    name = "off"
    confines = False
    sees_processes = True
    """Whether `ps` and `pgrep` show the machine's other processes."""

    def arrange(self, setup: JobSetup) -> None:
        if not setup.job.network:
            raise OSError("the network cannot be switched off without a sandbox")
        if setup.job.rollback:
            setup.move_to_copy()

    def run(self, command: str, job: SandboxJob, *, timeout: float, collect: Sequence[Path] = ()) -> SandboxResult:
        """Runs a shell command. Raises OSError if the sandbox cannot be set up."""
        with self._set_up(job) as setup:
            setup.env["LEADLINE_COMMAND"] = _prelude(setup) + setup.to_sandbox_paths(command)
            before = {path: _modified_at(setup.location_of(path)) for path in collect}
            launch = _launch([shutil.which("bash") or "/bin/sh", "-c", _EVALUATE, "bash"], setup)
            done = process.run(launch.argv, timeout=timeout, cwd=launch.cwd, env=launch.env, merge_streams=True)
            files = {path: data for path in collect if (data := _read_new(setup, path, before[path])) is not None}
            output = setup.to_real_paths(done.stdout.decode(errors="replace"))
            return SandboxResult(done.exit_code, output, done.truncated, files)

    @contextlib.contextmanager
    def launch(self, argv: Sequence[str], job: SandboxJob) -> Iterator[Launch]:
        """Yields how to start a long-lived process. End it inside the block: leaving deletes its scratch folder."""
        with self._set_up(job) as setup:
            yield _launch([setup.to_sandbox_paths(word) for word in argv], setup)

    @contextlib.contextmanager
    def _set_up(self, job: SandboxJob) -> Iterator[JobSetup]:
        with scratch_folder() as folder:
            cwd = real(job.cwd or job.workspace)
            setup = JobSetup(job, FileView.of(job), folder, cwd, environment.safe_variables(job.home))
            if self.confines:
                setup.tmp.mkdir()
                setup.env |= environment.redirect_caches(folder, setup.tmp, job.home)
            self.arrange(setup)
            setup.env |= {name: setup.to_sandbox_paths(value) for name, value in job.env.items()}
            setup.env["PWD"] = str(setup.cwd)
            yield setup


def _prelude(setup: JobSetup) -> str:
    if not (rollback := setup.job.rollback):
        return ""
    if not setup.location_of(rollback.root).is_relative_to(setup.scratch):
        raise OSError("no throw-away copy of the project could be made")
    return rollback.prelude(setup.scratch, setup.to_sandbox_paths(str(rollback.root)))


def _launch(argv: list[str], setup: JobSetup) -> Launch:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = {"processes": setup.job.max_processes, "memory": setup.job.max_memory_bytes or memory * 3 // 4}
    orders = setup.scratch / "orders.json"
    orders.write_text(json.dumps({"argv": [*setup.prefix, *argv], "confinement": setup.confinement, **limits}))
    keeper = [sys.executable, "-I", "-S", "-c", _START_KEEPER, str(Path(__file__).parent), str(orders)]
    return Launch(keeper, setup.env, setup.cwd)


def _modified_at(path: Path) -> int | None:
    try:
        return path.lstat().st_mtime_ns
    except OSError:
        return None


def _read_new(setup: JobSetup, path: Path, modified_before: int | None) -> bytes | None:
    # The command may have left a link to something that it could not read itself.
    place = real(setup.location_of(path))
    if not place.is_relative_to(setup.scratch) and setup.view.access(place) == "none":
        return None
    with contextlib.suppress(OSError):
        status = place.lstat()
        fresh = status.st_mtime_ns != modified_before
        if fresh and stat.S_ISREG(status.st_mode) and 0 < status.st_size <= MAX_COLLECTED_BYTES:
            return place.read_bytes()
    return None
