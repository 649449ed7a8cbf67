"""Notes when a host's hook last worked and how it last failed. These are files, since the ledger may be the fault.

Every hook loads this, so it imports nothing that is slow.
"""

import json
import os
import time
from contextlib import suppress

_FORMAT = 1


def _path(home: str, host: str, what: str) -> str:
    return f"{home}/hooks/{host}.{what}"


def _write(home: str, host: str, what: str, **fields: object) -> None:
    path = _path(home, host, what)
    # A note that cannot be written must not fail the turn. `doctor` finds such a home by itself.
    with suppress(OSError):
        for folder in (home, f"{home}/hooks"):
            os.makedirs(folder, 0o700, exist_ok=True)
        with open(draft := f"{path}.{os.urandom(4).hex()}", "w", encoding="utf-8") as file:
            json.dump({"version": _FORMAT, "at": time.time()} | fields, file)
        os.replace(draft, path)


def _read(home: str, host: str, what: str) -> tuple[float, str] | None:
    with suppress(OSError, ValueError, LookupError, TypeError), open(_path(home, host, what), "rb") as file:
        note = json.load(file)
        return float(note["at"]), str(note.get("error", ""))
    return None


def note_heard(home: str, host: str) -> None:
    _write(home, host, "heard")


def note_fault(home: str, host: str, error: str) -> str:
    """Returns the error as it was noted, with secrets masked."""
    from leadline.bridges.base.text import safe_line

    _write(home, host, "fault", error=(line := safe_line(error, 400)))
    return line


def last_heard(home: str, host: str) -> float | None:
    """Returns when the hook last got through the end of a turn, in seconds since the epoch."""
    return note[0] if (note := _read(home, host, "heard")) else None


def last_fault(home: str, host: str) -> tuple[float, str] | None:
    return _read(home, host, "fault")
