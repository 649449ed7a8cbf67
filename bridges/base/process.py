"""Running a program with bounded time and output, and leaving nothing of it behind."""

import atexit
import contextlib
import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

OUTPUT_LIMIT = 1024 * 1024
_POLL_SECONDS = 0.05
_live_groups: set[int] = set()


@dataclass(frozen=True)
class Finished:
    exit_code: int | None
    """None when the time ran out."""
    stdout: bytes
    stderr: bytes
    truncated: bool
    """The middle of a stream was dropped; its start and end are kept."""


class _Capture:
    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._head, self._tail = bytearray(), bytearray()
        self.truncated = False

    def add(self, chunk: bytes) -> None:
        room = self._half - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        if len(self._tail) > self._half:
            del self._tail[: -self._half]
            self.truncated = True

    def value(self) -> bytes:
        return bytes(self._head + (b"\n[...]\n" if self.truncated else b"") + self._tail)


def run(
    argv: Sequence[str],
    *,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    merge_streams: bool = False,
    limit: int = OUTPUT_LIMIT,
    pass_fds: Sequence[int] = (),
) -> Finished:
    """Run `argv` in its own process group, which is killed when it ends. Raises OSError if it cannot start."""
    with contextlib.ExitStack() as stack:
        source = subprocess.DEVNULL
        if stdin:
            # A file, unlike a pipe, never blocks on a program that does not read it.
            feed = stack.enter_context(tempfile.TemporaryFile())
            feed.write(stdin)
            feed.seek(0)
            source = feed.fileno()
        child = stack.enter_context(
            subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merge_streams else subprocess.PIPE,
                start_new_session=True,
                pass_fds=pass_fds,
            )
        )
        _live_groups.add(child.pid)
        stack.callback(_kill_group, child.pid)
        out, err = _Capture(limit), _Capture(limit)
        exit_code = _collect(child, out, err, time.monotonic() + timeout)
    return Finished(exit_code, out.value(), err.value(), out.truncated or err.truncated)


def _collect(child: "subprocess.Popen[bytes]", out: _Capture, err: _Capture, deadline: float) -> int | None:
    with selectors.DefaultSelector() as streams:
        for stream, capture in ((child.stdout, out), (child.stderr, err)):
            if stream:
                streams.register(stream, selectors.EVENT_READ, capture)
        while streams.get_map() and (left := deadline - time.monotonic()) > 0:
            if child.returncode is None and child.poll() is not None:
                # What it left in the background may hold the pipes open; read only what is already written.
                _kill_group(child.pid)
                deadline = min(deadline, time.monotonic() + 0.5)
            for key, _ in streams.select(min(left, _POLL_SECONDS)):
                if chunk := os.read(key.fd, 65536):
                    key.data.add(chunk)
                else:
                    streams.unregister(key.fileobj)
    try:
        return child.wait(max(0.0, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        return None


def _kill_group(group: int) -> None:
    _live_groups.discard(group)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


@atexit.register
def kill_all() -> None:
    for group in tuple(_live_groups):
        _kill_group(group)
