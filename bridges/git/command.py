"""Runs git so that neither the caller's environment nor a repository's settings change the answer."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from leadline.bridges.base import process
from leadline.bridges.base.text import one_line

_OUTPUT_LIMIT = 256 * 1024 * 1024
SAFE_SETTINGS = (
    "safe.directory=*",
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "advice.graftFileDeprecated=false",
)
SAFE_VARIABLES = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    # Replace refs and grafts rewrite what a commit holds and what it descends from.
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": os.devnull,
    # In a partial clone, asking for a missing object would run the repository's own upload-pack.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
}
NO_USER_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
AS_LEADLINE = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Leadline"), ("EMAIL", "leadline@localhost"))
}
GIT = ("git", *(word for setting in (*SAFE_SETTINGS, "gc.auto=0") for word in ("-c", setting)))
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL_")


class GitError(Exception):
    """Git could not answer."""


class NoRepositoryError(GitError):
    """The folder does not exist, or is in no repository."""


def environment() -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_INHERITED)}
    return inherited | SAFE_VARIABLES


def git(folder: Path, *args: str, stdin: str = "", timeout: float = 60, env: Mapping[str, str] | None = None) -> str:
    return git_bytes(folder, *args, stdin=stdin, timeout=timeout, env=env).decode(errors="replace")


def git_bytes(
    folder: Path, *args: str, stdin: str = "", timeout: float = 60, env: Mapping[str, str] | None = None
) -> bytes:
    argv, variables = [*GIT, *_trusting_local_remote(args)], {**environment(), **(env or {})}
    try:
        sent = stdin.encode(errors="surrogateescape")  # A file's name need not be UTF-8.
        done = process.run(argv, cwd=folder, env=variables, stdin=sent, timeout=timeout, limit=_OUTPUT_LIMIT)
    except (OSError, ValueError) as error:
        raise GitError(f"cannot run git in {folder}: {getattr(error, 'strerror', error)}") from None
    if done.exit_code is None:
        raise GitError(f"git did not answer within {timeout:g} s")
    if done.truncated:
        raise GitError("git's answer is too large to read")
    if done.exit_code:
        complaint = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ").partition("\n")[0]
        kind = NoRepositoryError if "not a git" in complaint else GitError
        raise kind(one_line(complaint or f"git {args[0]} failed", 200))
    return done.stdout


def _trusting_local_remote(args: tuple[str, ...]) -> tuple[str, ...]:
    """Passes the safe settings to the far end of a local remote. Git would drop them, and refuse another user's."""
    if {"ls-remote", "fetch"}.isdisjoint(args) or "--" not in args[:-1]:
        return args
    end = args.index("--")
    if not args[end + 1].startswith(("/", "file://")):
        return args
    return (*args[:end], f"--upload-pack={shlex.join((*GIT, 'upload-pack'))}", *args[end:])
