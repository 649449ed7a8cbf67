"""Finds a sandbox that works on this machine, by trying each."""

import os
import shlex
import shutil
import sys
import tempfile
import threading
from dataclasses import replace
from functools import cache
from pathlib import Path

from leadline.bridges.base.private_paths import PrivatePaths, real
from leadline.bridges.base.text import one_line
from leadline.bridges.sandbox.base import Sandbox
from leadline.bridges.sandbox.bubblewrap import Bubblewrap
from leadline.bridges.sandbox.job import SandboxJob
from leadline.bridges.sandbox.landlock import Landlock
from leadline.bridges.sandbox.seatbelt import Seatbelt

_TIMEOUT_SECONDS = 30
_probing = threading.Lock()


def available(preference: str = "auto") -> Sandbox | None:
    """Returns the best sandbox that `commands.sandbox` permits and that passes its self-test. Each is tried once."""
    if preference == "off":
        return Sandbox()
    candidates: list[Sandbox] = []
    if sys.platform == "linux":
        if program := shutil.which("bwrap"):
            candidates += [Bubblewrap(program, overlay=True), Bubblewrap(program, overlay=False)]
        candidates.append(Landlock())
    elif sys.platform == "darwin":
        candidates.append(Seatbelt())
    with _probing:
        return next((one for one in candidates if preference in ("auto", one.name) and _works(one)), None)


@cache
def _works(sandbox: Sandbox) -> bool:
    return not self_test(sandbox, PrivatePaths((), ()))


def self_test(sandbox: Sandbox, private: PrivatePaths) -> list[str]:
    """Returns the problems found in a sandbox. It must run a command, hide private files and keep writes out."""
    with tempfile.TemporaryDirectory(prefix="leadline-test-") as name:
        folder = real(Path(name))
        workspace, sealed = folder / "workspace", folder / "sealed"
        workspace.mkdir()
        sealed.mkdir()
        (workspace / "input").write_text("ran\n")
        (sealed / "file").write_text("leaked\n")
        listings = "".join(
            f'[ -z "$(ls -A {shlex.quote(str(path))} 2>/dev/null)" ] || echo leaked; '
            for path in private.sealed
            if os.path.isdir(path)  # noqa: PTH112 (pathlib raises where it may not look)
        )
        outside = f"{shlex.quote(str(folder))}/outside"
        command = f"cat ../sealed/file; {listings} echo x > {outside}; cp input copy && cat copy"
        job = SandboxJob(replace(private, sealed=(*private.sealed, sealed)), workspace)
        try:
            ran = sandbox.run(command, job, timeout=_TIMEOUT_SECONDS)
        except OSError as error:
            return [f"it cannot start: {error}"]
        lines = ran.output.splitlines()
        problems = {
            f"it cannot run a command: {one_line(ran.output, 200) or 'no output'}": "ran" not in lines,
            "it does not hide private files": "leaked" in lines,
            "it lets a command change the workspace": (workspace / "copy").exists(),
            "it lets a command write outside the workspace": (folder / "outside").exists(),
        }
    return [problem for problem, found in problems.items() if found]


def write_test(sandbox: Sandbox, private: PrivatePaths, workspace: Path) -> str | None:
    """Returns why a command cannot write in a real workspace, as builds do. What it writes is discarded."""
    # It makes a folder, and opens for writing one file that its owner could change.
    command = (
        'mktemp -d ./leadline.XXXXXX >/dev/null && f=$(find . -name ".?*" -prune -o -name node_modules -prune -o '
        '-type f -perm -200 -print 2>/dev/null | head -1) && { [ -z "$f" ] || : >> "$f"; }'
    )
    try:
        ran = sandbox.run(command, SandboxJob(private, workspace), timeout=_TIMEOUT_SECONDS)
    except OSError as error:
        return str(error)
    return None if ran.exit_code == 0 else one_line(ran.output, 200) or "no answer"
