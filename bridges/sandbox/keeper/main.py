"""Starts a command, watches its size, and ends everything that it started.

Three processes take part. The first only waits, and is the one that Leadline kills. The second, the keeper, has a
session of its own, so it outlives that kill and can end the third, the command, with all its descendants.
"""

import contextlib
import json
import os
import resource
import select
import signal
import sys
import time
from typing import Any, NoReturn

from . import linux  # noqa: TID251
from .confine import confine  # noqa: TID251
from .guard import Guard  # noqa: TID251

FAILED = 125
_WATCH_SECONDS = 0.25
_KILL_SECONDS = 10


def main(orders_path: str) -> NoReturn:
    with open(orders_path, "rb") as file:  # noqa: PTH123
        orders = json.load(file)
    owner = os.getppid()
    lifeline, held = os.pipe()
    if keeper := os.fork():
        os._exit(_exit_code(os.waitpid(keeper, 0)[1]))
    os.close(held)
    os.setsid()
    try:
        code = _supervise(orders, lifeline, owner)
    except OSError as error:
        code = _report_failure(str(error))
    os._exit(code)


def _supervise(orders: dict[str, Any], lifeline: int, owner: int) -> int:
    linux.adopt_orphans()
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    guard = Guard(orders["confinement"]) if orders["confinement"] else None
    if not (command := os.fork()):
        _exec_command(orders, guard)
    try:
        watched = [lifeline, woken, *(guard.listen() if guard else [])]
        next_look = time.monotonic() + _WATCH_SECONDS
        while (code := _reap(command)) is None:
            ready = select.select(watched, [], [], _WATCH_SECONDS)[0]
            if lifeline in ready:
                return FAILED
            if woken in ready:
                os.read(woken, 4096)
            elif ready and guard:
                guard.answer()
            if time.monotonic() >= next_look:
                os.kill(owner, 0)  # Raises once Leadline is gone.
                if excess := _exceeded_limit(orders):
                    return _report_failure(f"stopped the command for using {excess}")
                next_look = time.monotonic() + _WATCH_SECONDS
        return code
    finally:
        _end_all(command)


def _exec_command(orders: dict[str, Any], guard: Guard | None) -> NoReturn:
    try:
        os.setsid()
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # When memory runs out, the command goes before the gateway does.
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:  # noqa: PTH123
            score.write("1000")
        if guard:
            confine(orders["confinement"]["grants"])
            guard.install()
        os.execvp(orders["argv"][0], orders["argv"])
    except OSError as error:
        _report_failure(f"cannot start {orders['argv'][0]}: {error}")
    finally:
        os._exit(FAILED)


def _reap(command: int) -> int | None:
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == command:
                return _exit_code(ended[1])
    return None


def _exceeded_limit(orders: dict[str, Any]) -> str | None:
    pids = linux.descendants()
    if len(pids) > orders["processes"]:
        return f"more than {orders['processes']} processes"
    if sum(map(linux.private_memory, pids)) > orders["memory"]:
        return f"more than {orders['memory'] >> 20} MiB of memory"
    return None


def _end_all(command: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(command, signal.SIGKILL)
    deadline = time.monotonic() + _KILL_SECONDS
    # Orphans become the keeper's children, so having none means that nothing is left.
    with contextlib.suppress(ChildProcessError):
        while time.monotonic() < deadline:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            for pid in linux.descendants():
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.001)


def _exit_code(status: int) -> int:
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def _report_failure(reason: str) -> int:
    with contextlib.suppress(OSError):
        print(f"\nleadline sandbox: {reason}", file=sys.stderr, flush=True)
    return FAILED
