"""Finds commands whose effects the sandbox cannot contain: they destroy the user's work, or act on other machines.

This reads the command's text, so it catches what a model does in good faith and not what a script hides. The list
stands apart from the auditor's table of effects, which says what claims a command supports and not what it risks.
"""

import os
import re
from pathlib import Path

from leadline.bridges.shell import simple_commands
from leadline.bridges.shell.simple_commands import without_wrappers

_OPTIONS = r"(?: -[cC] \S+| -\S+)*"
_RISKS = {
    "it publishes something": (
        rf"git{_OPTIONS} push\b(?!.* (?:--dry-run|-n)\b)|(?:npm|pnpm|yarn|cargo|poetry|uv|gem|twine|docker|podman)"
        r" (?:un)?(?:publish|push|upload)\b|gh \w+ (?:create|merge|delete|close|comment|edit)\b"
    ),
    "it discards work that may not be saved": (
        rf"git{_OPTIONS} (?:reset.* --hard|clean.* (?:-\w*f|--force)|(?:checkout|restore)(?: \S+)* \.$"
        r"|stash (?:drop|clear)|branch.* -D|filter-branch|filter-repo)"
    ),
    "it acts on another machine": (
        r"(?:ssh|scp|sftp|sendmail|mail)\b(?!-)|rsync .*\S:|(?:terraform|tofu|pulumi) (?:apply|destroy|up)\b"
        r"|(?:kubectl|helm|aws|gcloud|az) .*\b(?:apply|create|delete|deploy|install|uninstall|upgrade|rm|terminate)"
    ),
}
_SENDS = re.compile(
    r"(?:curl|wget) (?:.* )?(?:-X ?(?i:POST|PUT|PATCH|DELETE)|--request|-[dFT]|--(?:data|json|form|upload|post))"
)
_REMOTE = re.compile(r"https?://(?!(?:localhost|127\.0\.0\.1|\[::1\])(?:[:/ ]|$))")
_RUNS_DOWNLOAD = re.compile(r"\b(?:curl|wget)\b[^|;&\n]{0,2000}\|\s*(?:sudo\s+)?(?:ba|z|da)?sh\b")


def risk_of(command: str, workspace: Path) -> str | None:
    """Returns why the operator must approve this command, or None."""
    if _RUNS_DOWNLOAD.search(command):
        return "it runs a script from the network"
    for words in simple_commands(command):
        argv = without_wrappers(words)
        line = " ".join([argv[0].rpartition("/")[2], *argv[1:]])[:2000]
        if reason := next((reason for reason, pattern in _RISKS.items() if re.match(pattern, line)), None):
            return reason
        if _SENDS.match(line) and _REMOTE.search(line):
            return "it sends data to another machine"
        removes_folders = re.match(r"rm (?:.* )?(?:-\w*[rR]|--recursive)", line)
        if removes_folders and any(_covers_workspace(word, workspace) for word in argv[1:]):
            return "it deletes the workspace or its history"
    return None


def _covers_workspace(word: str, workspace: Path) -> bool:
    word = re.sub(r"^(?:~|\$HOME|\$\{HOME\})", lambda _: str(Path.home()), word).replace("$PWD", ".")
    target = Path(os.path.normpath(workspace / word.removesuffix("*")))
    return not word.startswith("-") and (workspace.is_relative_to(target) or target == workspace / ".git")
