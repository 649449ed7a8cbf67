"""Runs `bd` and parses its JSON, which is bare in versions 0.62 and 1.x, and wrapped in an envelope in 2.0."""

import contextlib
import json
import os
import re
import shutil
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
# Hooks are off: they are the agent's files, and would run outside any sandbox.
_FIXED = {"BEADS_ACTOR": ACTOR, "BD_ACTOR": ACTOR, "BD_DISABLE_METRICS": "1", "BD_NO_HOOKS": "true"}
_NOT_FOUND = re.compile(r"no issues? found matching|ambiguous ID|issue \S+ not found", re.IGNORECASE)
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
            done = process.run(
                argv,
                timeout=self._timeout,
                cwd=self._folder,
                env=_environment(),
                stdin=stdin.encode(),
                limit=MAX_JSON_BYTES,
            )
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
