"""A run's sandboxed processes. Writes to the workspace are kept; none of them outlives the run."""

import contextlib
import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from leadline.auditor.checks.execution import permit
from leadline.auditor.checks.obstacles import named_paths
from leadline.auditor.records.evidence import Outcome
from leadline.bridges.base.deadline import POLL_SECONDS
from leadline.bridges.base.text import plain
from leadline.bridges.sandbox import Sandbox, SandboxJob
from leadline.kernel.workspace.active_run import ActiveRun
from leadline.kernel.workspace.grants import Refusal, own_code, runs_later

_KEPT_BYTES = 1024 * 1024


def confine(work: ActiveRun, command: str, env: Mapping[str, str] | None = None) -> tuple[Sandbox, SandboxJob]:
    """How this command may run, under the same rules as a check's."""
    run, private = work.run, work.environment.private
    sandbox = permit(command, run.origin, work.environment)
    if isinstance(sandbox, Outcome):
        raise Refusal(f"{sandbox.detail[0].upper()}{sandbox.detail[1:]}.")
    granted = [Path(grant.what) for grant in run.grants if grant.kind == "write"]
    readable = [work.spilled, *([run.worktree.repository] if run.worktree else [])]
    readable += [room for room in own_code() if any(room.is_relative_to(top) for top in (run.root, *granted))]
    # Landlock can keep part of a folder read-only only by refusing new files beside it, and git needs those.
    readable += [path for path in runs_later(run.root) if sandbox.name != "landlock"]
    job = SandboxJob(
        private,
        run.root,
        Path(run.workspace),
        writes="keep",
        network=work.environment.commands.network,
        readable=tuple(readable),
        writable=tuple(path for path in granted if not private.hides(path, run.root)),
        named=tuple(named_paths(command, Path(run.workspace))),
        env=env or {},
    )
    return sandbox, job


class Process:
    def __init__(self, work: ActiveRun, command: str, env: Mapping[str, str] | None = None) -> None:
        sandbox, job = confine(work, command, env)
        with contextlib.ExitStack() as stack:
            launch = stack.enter_context(sandbox.launch([shutil.which("bash") or "/bin/sh", "-c", command], job))
            self._child = subprocess.Popen(
                launch.argv,
                cwd=launch.cwd,
                env=launch.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            self._scratch = stack.pop_all()
        self._head, self._tail, self._dropped = bytearray(), bytearray(), False
        self._lock, self._ended = threading.Lock(), False
        self._reader = threading.Thread(target=self._read, name="process-output", daemon=True)
        self._reader.start()

    def wait(self, seconds: float, is_interrupted: Callable[[], bool]) -> int | None:
        """The exit code, or None if it is still running."""
        deadline = time.monotonic() + seconds
        while self._child.poll() is None and time.monotonic() < deadline and not is_interrupted():
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(POLL_SECONDS)
        if self._child.returncode is not None:
            self.end()
        return self._child.returncode

    def take_output(self) -> str:
        """What it has printed since the last time."""
        with self._lock:
            output = self._head + (b"\n[...]\n" if self._dropped else b"") + self._tail
            self._head, self._tail, self._dropped = bytearray(), bytearray(), False
        return plain(output.decode(errors="replace"))

    def end(self) -> None:
        if self._ended:
            return
        self._ended = True
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._reader.join(1)
        self._scratch.close()

    def _read(self) -> None:
        assert self._child.stdout
        with self._child.stdout as stream:
            while chunk := os.read(stream.fileno(), 65536):
                with self._lock:
                    room = _KEPT_BYTES // 2 - len(self._head)
                    self._head += chunk[:room]
                    self._tail += chunk[room:]
                    self._dropped |= len(self._tail) > _KEPT_BYTES // 2
                    del self._tail[: -_KEPT_BYTES // 2]
