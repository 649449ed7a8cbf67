"""Prints results, errors and progress for every command, as text or as JSON, and reads a command's FILE."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import MAX_JSON_BYTES, decode, parse_json, read_json
from leadline.bridges.base.secrets import mask, mask_all
from leadline.bridges.base.text import plain

FAILED, REFUSED, UNVERIFIED = 1, 2, 3
_json = ContextVar("json", default=False)


def take_json_flag(arguments: list[str]) -> list[str]:
    """Notes and removes `--json`, wherever it stands. This comes before parsing, so that a usage error is JSON too."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    _json.set("--json" in arguments[:end])
    return [word for word in arguments[:end] if word != "--json"] + arguments[end:]


def wants_json() -> bool:
    return _json.get()


def emit(document: object, text: str | Callable[[], str]) -> None:
    """Prints the document under `--json`, and otherwise the text, with secrets masked."""
    if wants_json():
        write(json.dumps(mask_all(document), ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))
    else:
        write(plain(mask(text if isinstance(text, str) else text())))


def write(text: str) -> None:
    """Prints text in which secrets are masked already."""
    # UTF-8 whatever the locale: a service manager or cron job often has none.
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
    sys.stdout.buffer.flush()


def fail(message: str, code: int = REFUSED) -> int:
    if wants_json():
        emit({"error": message}, "")
    else:
        print(f"leadline: {plain(mask(message))}", file=sys.stderr)
    return code


def read_input(name: str) -> Any:
    """Returns the JSON in a file, or on standard input for `-`."""
    if name != "-":
        return read_json(Path(name).expanduser())
    raw = sys.stdin.buffer.read(MAX_JSON_BYTES + 1)
    if len(raw) > MAX_JSON_BYTES:
        raise LeadlineError(f"Standard input is larger than the limit of {MAX_JSON_BYTES // 2**20} MiB.")
    return parse_json(decode(raw), "Standard input")


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    with staged_progress(label) as advance:
        yield lambda done, total: advance(label, done, total)


@contextmanager
def staged_progress(label: str) -> Iterator[Callable[[str, int, int], None]]:
    """Shows a progress bar if standard error is a terminal, and yields the function that names and advances it."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task, stages = bar.add_task(label, total=None), [label]

        def advance(stage: str, done: int, total: int) -> None:
            if stage != stages[-1]:
                stages.append(stage)
                bar.reset(task, description=stage)
            bar.update(task, completed=done, total=total)

        yield advance
