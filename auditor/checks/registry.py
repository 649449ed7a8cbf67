"""The kinds of evidence. A new kind is one module and one row."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, Literal

from leadline.auditor.checks.base import Check


@dataclass(frozen=True)
class Kind:
    module: str
    """Imported on first use: checks bring heavy libraries."""
    cost: Literal["local", "network", "command"]
    """Decides how many run at once, and whether every audit repeats them."""
    aliases: tuple[str, ...] = ()

    @cached_property
    def check(self) -> Check[Any]:
        check: Check[Any] = import_module(f"leadline.auditor.checks.{self.module}").CHECK
        return check


KINDS = {
    "commit": Kind("commit", "local", ("git", "gitcommit", "commithash", "hash", "sha")),
    "url": Kind("url", "network", ("http", "https", "link")),
    "file": Kind("file", "local", ("path", "folder", "directory", "dir")),
    "command": Kind("command", "command", ("cmd", "shell", "bash", "exec")),
    "tests": Kind("tests", "command", ("test", "suite", "testsuite", "testrun")),
    "metric": Kind("metric", "command", ("measure", "measurement", "kpi")),
}


def is_command(kind: str) -> bool:
    return kind in KINDS and KINDS[kind].cost == "command"
