"""Lists the kinds of evidence. A new kind is one module and one row."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, Literal

from leadline.auditor.checks.base import Check


@dataclass(frozen=True)
class EvidenceKind:
    module: str
    """It is imported on first use, since checks bring heavy libraries."""
    cost: Literal["local", "network", "command"]
    """Decides how many run at once, and whether every audit repeats them."""
    aliases: tuple[str, ...] = ()

    @cached_property
    def check(self) -> Check[Any]:
        check: Check[Any] = import_module(f"leadline.auditor.checks.{self.module}").CHECK
        return check


KINDS = {
    "commit": EvidenceKind("commit", "local", ("git", "gitcommit", "commithash", "hash", "sha")),
    "url": EvidenceKind("url", "network", ("http", "https", "link")),
    "file": EvidenceKind("file", "local", ("path", "folder", "directory", "dir")),
    "command": EvidenceKind("command", "command", ("cmd", "shell", "bash", "exec")),
    "tests": EvidenceKind("tests", "command", ("test", "suite", "testsuite", "testrun")),
    "metric": EvidenceKind("metric", "command", ("measure", "measurement", "kpi")),
}


def is_command(kind: str) -> bool:
    return kind in KINDS and KINDS[kind].cost == "command"
