"""Runs `bd` and parses its JSON, which is bare in versions 0.62 and 1.x, and wrapped in an envelope in 2.0."""

import contextlib
import json
import os
import re
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leadline.bridges.base import process
from leadline.bridges.base.files import MAX_JSON_BYTES
from leadline.bridges.base.text import safe_line
from leadline.bridges.beads.errors import BeadsError, TaskNotFoundError

ACTOR = "leadline"
# bd runs in a folder that the agent can write to, so it gets none of Leadline's secrets.
_PASSED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "TZ", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR")
_PASSED_PREFIXES = ("BEADS_", "BD_", "DOLT_", "GIT_CONFIG_", "XDG_", "LC_")
_TRACKER_OVERRIDES = ("BEADS_DIR", "BEADS_DB", "BD_DB")
_FIXED = {
    "BEADS_ACTOR": ACTOR,
    "BD_ACTOR": ACTOR,
    "BD_DISABLE_METRICS": "1",
    # Hooks are the agent's files, and would run outside any sandbox.
    "BD_NO_HOOKS": "true",
    # bd does these after any command, even a read. They stage or push files, through the repository's own git hooks.
    "BD_EXPORT_AUTO": "false",
    "BD_EXPORT_GIT_ADD": "false",
    "BD_BACKUP_ENABLED": "false",
    "BD_BACKUP_GIT_PUSH": "false",
    "BD_DOLT_AUTO_PUSH": "false",
    # With a cap, bd refuses a longer list outright.
    "BEADS_MAX_ROWS": "0",
}
_BUSY = b"another process holds the exclusive lock"
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 2.0
_NOT_FOUND = re.compile(r"no issues? found matching|ambiguous ID|issue \S+ not found", re.IGNORECASE)
_CANNOT = re.compile(r"unknown command|not supported", re.IGNORECASE)
_DOCUMENT_START = re.compile(r"^(?:\{|\[\s*[{\]]|null\s*$)", re.MULTILINE)
_NO_JSON = object()


def _environment() -> dict[str, str]:
    passed = (name for name in os.environ if name in _PASSED or name.startswith(_PASSED_PREFIXES))
    return {name: os.environ[name] for name in passed if name not in _TRACKER_OVERRIDES} | _FIXED


def _find_json(output: str) -> Any:
    """Finds the JSON in `output`, where notices may precede or follow it."""
    if start := _DOCUMENT_START.search(output):
        with contextlib.suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(output, start.start())[0]
    return _NO_JSON


def _unwrap(document: Any) -> Any:
    enveloped = isinstance(document, dict) and "schema_version" in document and "data" in document
    return document["data"] if enveloped else document


def _error_in(output: str) -> str:
    document = _unwrap(_find_json(output))
    return str(document.get("error") or "") if isinstance(document, dict) else ""


def _failure(name: str, exit_code: int, stdout: str, stderr: str) -> BeadsError:
    lines = [line for line in stderr.splitlines() if line.strip() and not line.lower().startswith("warning")]
    said = _error_in(stderr) or " ".join(lines) or _error_in(stdout) or stdout.strip() or "no message"
    # `show` says on stdout that nothing matched whatever went wrong; only stderr has the cause.
    kind = TaskNotFoundError if _NOT_FOUND.search(said) else BeadsError
    return kind(f"{name} failed (exit {exit_code}): {safe_line(said, 240).rstrip('.')}.")


class Bd:
    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder, self._timeout = folder, timeout

    def run(self, command: str, *flags: str, operands: Sequence[str] = (), stdin: str = "") -> str:
        """Returns bd's output. `operands` are never taken for flags. Exit 0 does not prove that a write was made."""
        name = f"`bd {command}`"
        if not (program := shutil.which("bd")):
            raise BeadsError("bd is not on PATH; install Beads, then run `leadline setup openclaw` again.")
        argv = [program, *command.split(), "--json", *flags, *(("--", *operands) if operands else ())]
        try:
            done = self._when_free(argv, stdin.encode())
        except OSError as error:
            raise BeadsError(f"{name} cannot start: {error.strerror}.") from None
        if done.exit_code is None:
            raise BeadsError(f"{name} did not answer within {self._timeout:g} s.")
        if done.truncated:
            raise BeadsError(f"{name} printed more than the limit of {MAX_JSON_BYTES // 2**20} MiB.")
        stdout = done.stdout.decode(errors="replace")
        if done.exit_code:
            raise _failure(name, done.exit_code, stdout, done.stderr.decode(errors="replace"))
        return stdout

    def _when_free(self, argv: list[str], stdin: bytes) -> process.Finished:
        """Tries again while the embedded store is busy. bd then fails before it opens it, so no write is made twice."""
        left, pause = self._timeout, _FIRST_PAUSE_SECONDS
        end, env = time.monotonic() + left, _environment()
        while True:
            done = process.run(argv, timeout=left, cwd=self._folder, env=env, stdin=stdin, limit=MAX_JSON_BYTES)
            left = end - time.monotonic() - pause
            if not done.exit_code or _BUSY not in done.stderr + done.stdout or left < pause:
                return done
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def status_categories(self) -> dict[str, str]:
        """Returns the category of each status that the tracker defines, where this bd can tell."""
        try:
            document = _unwrap(_find_json(self.run("statuses")))
        except BeadsError as error:
            if _CANNOT.search(str(error)):
                return {}
            raise
        try:
            return {row["name"].lower(): row["category"] for row in document.get("custom_statuses") or ()}
        except (AttributeError, KeyError, TypeError):
            raise BeadsError("bd printed its statuses in a form that this version of Leadline cannot read.") from None

    def records(self, command: str, *flags: str, operands: Sequence[str] = ()) -> list[Any]:
        """Runs the command, and returns all the records that it printed or raises BeadsError."""
        output = self.run(command, *flags, operands=operands)
        document = _find_json(output)
        data = _unwrap(document)
        for layer in (document, data):
            pages = layer.get("pagination") if isinstance(layer, dict) else None
            if isinstance(pages, dict) and pages.get("truncated"):
                raise BeadsError(f"`bd {command}` gave only part of its list, though asked for all.")
        if isinstance(data, dict):
            data = [data] if "id" in data else data.get("issues", _NO_JSON)
        if data is None or isinstance(data, list):  # Go writes an empty list as null
            return data or []
        said = safe_line(_error_in(output) or output, 120) or "nothing"
        raise BeadsError(f"`bd {command}` did not print the JSON expected, but: {said}")
