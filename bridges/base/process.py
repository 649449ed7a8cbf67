"""Runs programs with bounded time and output, and kills whatever they leave running."""

import atexit
import contextlib
import math
import os
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leadline.bridges.base.deadline import POLL_SECONDS

OUTPUT_LIMIT = 1024 * 1024
_DRAIN_SECONDS = 0.5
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
    """The start and the end of one stream. One thread may add to it while another takes from it."""

    def __init__(self, limit: int) -> None:
        self._half, self._lock = limit // 2, threading.Lock()
        self._head, self._tail, self.truncated = bytearray(), bytearray(), False

    def add(self, chunk: bytes) -> None:
        with self._lock:
            room = self._half - len(self._head)
            self._head += chunk[:room]
            self._tail += chunk[room:]
            self.truncated |= len(self._tail) > self._half
            del self._tail[: -self._half]

    def take(self) -> bytes:
        """Returns what was added since the last call."""
        with self._lock:
            output = bytes(self._head + (b"\n[...]\n" if self.truncated else b"") + self._tail)
            self._head, self._tail, self.truncated = bytearray(), bytearray(), False
        return output


class Process:
    """A program running in a process group of its own. A thread reads its output, so it never blocks on a pipe."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        merge_streams: bool,
        limit: int = OUTPUT_LIMIT,
        on_output: Callable[[bytes], None] = lambda chunk: None,
        **options: Any,
    ) -> None:
        """Starts the program. `options` go to Popen. Its input is empty unless they give `stdin`.

        `on_output` gets each piece of output as it comes, on another thread.
        """
        self._on_output = on_output
        options.setdefault("stdin", subprocess.DEVNULL)
        stderr = subprocess.STDOUT if merge_streams else subprocess.PIPE
        self._child = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=stderr, start_new_session=True, **options)
        _live_groups.add(self._child.pid)
        self.stdout, self.stderr = _Capture(limit), _Capture(limit)
        self.cleanup = contextlib.ExitStack()
        """Closed once the process has ended."""
        self._read_until = math.inf
        self._reader = threading.Thread(target=self._read, name="process-output", daemon=True)
        self._reader.start()

    def wait(self, seconds: float, is_interrupted: Callable[[], bool] = lambda: False) -> int | None:
        """Returns the exit code, or None if the program is still running."""
        deadline = time.monotonic() + seconds
        while self._child.poll() is None and (left := deadline - time.monotonic()) > 0 and not is_interrupted():
            # The reader ends as soon as the pipes close, which is sooner than polling the child would notice.
            pause = self._reader.join if self._reader.is_alive() else self._child.wait
            with contextlib.suppress(subprocess.TimeoutExpired):
                pause(min(left, POLL_SECONDS))
        if self._child.returncode is not None:
            self.end()
        return self._child.returncode

    def end(self) -> None:
        """Kills the process group and reads the rest of its output. A second call does nothing."""
        if self._read_until == math.inf:
            _kill_group(self._child.pid)
            # A descendant that left the group may hold the pipes open for good.
            self._read_until = time.monotonic() + _DRAIN_SECONDS
            with self.cleanup, self._child:
                self._reader.join()

    def _read(self) -> None:
        with selectors.DefaultSelector() as streams:
            for stream, capture in ((self._child.stdout, self.stdout), (self._child.stderr, self.stderr)):
                if stream:
                    streams.register(stream, selectors.EVENT_READ, capture)
            is_last_read = False
            while streams.get_map() and not is_last_read:
                is_last_read = time.monotonic() >= self._read_until
                for key, _ in streams.select(POLL_SECONDS):
                    if chunk := os.read(key.fd, 65536):
                        key.data.add(chunk)
                        self._on_output(chunk)
                    else:
                        streams.unregister(key.fileobj)


def run(
    argv: Sequence[str],
    *,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    merge_streams: bool = False,
    limit: int = OUTPUT_LIMIT,
) -> Finished:
    """Runs `argv` to its end or to the timeout, then kills its process group. Raises OSError if it cannot start."""
    with contextlib.ExitStack() as stack:
        source = subprocess.DEVNULL
        if stdin:
            # A file, unlike a pipe, never blocks on a program that does not read it.
            feed = stack.enter_context(tempfile.TemporaryFile())
            feed.write(stdin)
            feed.seek(0)
            source = feed.fileno()
        child = Process(argv, cwd=cwd, env=env, stdin=source, merge_streams=merge_streams, limit=limit)
        stack.callback(child.end)
        exit_code = child.wait(timeout)
    truncated = child.stdout.truncated or child.stderr.truncated
    return Finished(exit_code, child.stdout.take(), child.stderr.take(), truncated)


def _kill_group(group: int) -> None:
    _live_groups.discard(group)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


@atexit.register
def kill_all() -> None:
    for group in tuple(_live_groups):
        _kill_group(group)
