"""Installs bd's `on_close` hook. bd allows one file per event, so an existing hook is moved aside and still called."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from leadline.bridges.base.files import write_atomically
from leadline.bridges.beads.errors import BeadsError
from leadline.bridges.beads.folder import find_beads, require_beads

_HOOK = Path("hooks/on_close")
_EARLIER_HOOK = "on_close.before-leadline"
_HEAD = "#!/bin/sh\n# Written by Leadline, format "
# In the background, since bd gives a hook 10 seconds and those belong to the earlier hook.
_SCRIPT = f"""{_HEAD}1. Changes are overwritten; your own hook goes in {_EARLIER_HOOK}.
nohup {{command}} </dev/null >/dev/null 2>&1 &
kept="$(dirname "$0")/{_EARLIER_HOOK}"
if [ -x "$kept" ]; then exec "$kept" "$@"; fi
"""


def _is_ours(hook: Path) -> bool:
    if not hook.is_file():
        return False
    with hook.open("rb") as stream:
        return stream.read(2 * len(_HEAD)).replace(b"\r\n", b"\n").startswith(_HEAD.encode())


def install_close_hook(folder: Path | str, argv: Sequence[str]) -> bool:
    """Makes bd start exactly `argv`, with no input, when a task is closed. Returns whether anything changed."""
    hook, script = require_beads(folder) / _HOOK, _SCRIPT.format(command=shlex.join(argv))
    earlier = hook.with_name(_EARLIER_HOOK)
    try:
        if _is_ours(hook):
            if hook.read_bytes() == script.encode() and os.access(hook, os.X_OK):
                return False
        elif os.path.lexists(hook):
            if os.path.lexists(earlier) and not (earlier.is_file() and earlier.read_bytes() == hook.read_bytes()):
                raise BeadsError(f"{hook} and {earlier} are different hooks; merge them into the first, and try again.")
            hook.replace(earlier)
        write_atomically(hook, script, 0o755)
    except OSError as error:
        raise BeadsError(f"Cannot install {hook}: {error.strerror}.") from None
    return True


def remove_close_hook(folder: Path | str) -> bool:
    """Removes Leadline's hook and puts back the earlier one. Returns whether anything changed."""
    if not (beads := find_beads(folder)):
        return False
    hook = beads / _HOOK
    try:
        if not _is_ours(hook):
            return False
        if os.path.lexists(earlier := hook.with_name(_EARLIER_HOOK)):
            earlier.replace(hook)
        else:
            hook.unlink()
    except OSError as error:
        raise BeadsError(f"Cannot remove {hook}: {error.strerror}.") from None
    return True
