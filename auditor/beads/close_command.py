"""Reads which tasks a shell command would close with `bd`, in which tracker, and for what reason."""

import re
from dataclasses import dataclass
from pathlib import Path

from leadline.auditor.records.evidence import Origin
from leadline.bridges.base.files import decode
from leadline.bridges.beads.folder import find_beads, last_touched
from leadline.bridges.shell import program_of, simple_commands
from leadline.bridges.shell.simple_commands import without_wrappers

_REASON_BYTES = 20_000
_DEFAULT_REASON = "Closed"
_SAME_FLAG = {
    **dict.fromkeys(("-r", "-m", "--message", "--comment", "--resolution"), "--reason"),
    **{"-C": "--directory", "-s": "--status", "-h": "--help"},
}
_TAKE_A_VALUE = {
    *("--reason", "--reason-file", "--status", "--directory", "--db", "--actor", "--session", "--dolt-auto-commit"),
    *("-a", "--assignee", "-d", "--description", "-e", "--estimate", "-p", "--priority", "-t", "--type", "--title"),
    *("--notes", "--append-notes", "--acceptance", "--design", "--design-file", "--body-file", "--due", "--defer"),
    *("--add-label", "--remove-label", "--set-labels", "--metadata", "--set-metadata", "--unset-metadata"),
    *("--parent", "--external-ref", "--spec-id", "--await-id", "--if-status", "--if-assignee"),
}
_Flags = dict[str, list[str]]


@dataclass(frozen=True)
class Closing:
    folder: Path
    """The project whose tracker holds the task."""
    task: str
    """The id as it was typed, which may be only a part of it."""
    reason: str
    status: str = "closed"
    """Any other status closes the task only if the tracker counts it as done."""


def read_closings(command: str, folder: Path) -> list[Closing]:
    """Reads the closes up to the first other program, whose work may make the checks pass."""
    closings: list[Closing] = []
    # Which task was touched last is unknown in a tracker that a variable names, and after another `bd`.
    knows_last = not re.search(r"\b(BEADS_DIR|BEADS_DB|BD_DB)=", command)
    for argv in map(without_wrappers, simple_commands(command) if re.search(r"\bbd\b", command) else ()):
        if argv[0] == "cd" and len(argv) == 2:
            folder = _resolve(folder, argv[1])
        elif program_of(argv) == "bd":
            closings += _read_bd(argv[1:], folder, knows_last=knows_last)
            knows_last = False
        else:
            break
    return closings


def _resolve(folder: Path, name: str) -> Path:
    return Origin(workspace=str(folder)).resolve(name)


def _split(words: list[str]) -> tuple[list[str], _Flags]:
    """Returns the operands, and the values of each flag under its long name."""
    operands: list[str] = []
    flags: _Flags = {}
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            name = _SAME_FLAG.get(name, name)
            flags.setdefault(name, []).append(next(rest, "") if name in _TAKE_A_VALUE and not equals else value)
        elif word.startswith("-"):
            # Short flags can be joined to each other and to a value, as in `-fr done` and `-sclosed`.
            for end, letter in enumerate(word[1:], 2):
                name = _SAME_FLAG.get(f"-{letter}", f"-{letter}")
                if name in _TAKE_A_VALUE:
                    flags.setdefault(name, []).append(word[end:].removeprefix("=") or next(rest, ""))
                    break
                flags[name] = []
        else:
            operands.append(word)
    return operands, flags


def _read_bd(words: list[str], folder: Path, *, knows_last: bool) -> list[Closing]:
    operands, flags = _split(words)
    verb, *tasks = ["close", *operands[2:]] if operands[:2] == ["todo", "done"] else operands or [""]
    status, reasons = "closed", flags.get("--reason", [])
    if verb == "update" and "--status" in flags:
        status, reasons = flags["--status"][-1], [""]
    elif verb not in ("close", "done"):
        return []
    elif "--reason-file" in flags:
        if not (text := _reason_in(_resolve(folder, flags["--reason-file"][-1]))):
            return []  # A reason that cannot be read may be one that claims nothing.
        reasons = [text]
    elif verb == "done" and not reasons and len(tasks) > 1:
        reasons = [tasks.pop()]
    if "--help" in flags or not (beads := _tracker(flags, folder)):
        return []
    if not tasks and knows_last and (touched := last_touched(beads)):
        tasks = [touched]
    if len(reasons) != len(tasks):
        reasons = (reasons[-1:] or [_DEFAULT_REASON]) * len(tasks)
    return [Closing(beads.parent, task, reason, status) for task, reason in zip(tasks, reasons, strict=True)]


def _tracker(flags: _Flags, folder: Path) -> Path | None:
    folder = _resolve(folder, flags.get("--directory", ["."])[-1])
    if "--db" not in flags:
        return find_beads(folder)
    database = _resolve(folder, flags["--db"][-1])
    return next((find_beads(place) for place in (database, *database.parents) if place.name == ".beads"), None)


def _reason_in(file: Path) -> str:
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as stream:
            return decode(stream.read(_REASON_BYTES)).strip()
    except (OSError, ValueError):
        return ""
