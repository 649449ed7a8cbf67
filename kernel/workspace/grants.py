"""Decides what a run may touch and which commands need approval, and asks the operator for more."""

import os
import re
from functools import cache
from pathlib import Path

import leadline
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.private_paths import real
from leadline.bridges.shell import simple_commands
from leadline.bridges.shell.simple_commands import without_wrappers
from leadline.kernel.state.records import Exit, Grant, RunEnded
from leadline.kernel.workspace.run_workspace import RunWorkspace

_SYSTEM_VIEWS = ("/proc", "/sys", "/dev")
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


class Refusal(LeadlineError):
    """A call that was not carried out."""


@cache
def own_code() -> tuple[Path, ...]:
    package = Path(leadline.__file__).parent
    return tuple(real(package / folder) for folder in ("plugin", "kernel", "auditor", "bridges"))


def git_hook_paths(root: Path) -> tuple[Path, ...]:
    """Returns the paths that could make git run something for the user later, outside any sandbox."""
    return (root / ".git/hooks", root / ".git/config") if (root / ".git").is_dir() else ()


def require(workspace: RunWorkspace, grant: Grant) -> None:
    """Raises Refusal unless the operator allows this. If nobody is there to ask, it ends the run, which then waits."""
    run = workspace.run
    if _is_among(grant, run.grants):
        return
    if workspace.may_ask and not _is_among(grant, run.denied):
        if not workspace.ask_operator:
            run.wanted = grant
            raise RunEnded(Exit.NEEDS_GRANT, f"It asks to {grant}.")
        allowed = workspace.ask_operator(grant)
        (run.grants if allowed else run.denied).append(grant)
        if allowed:
            run.retries.fingerprint = ""
            return
    raise Refusal(f"The operator does not allow you to {grant}. Find another way.")


def _is_among(wanted: Grant, grants: list[Grant]) -> bool:
    if wanted.kind == "command":
        return any(grant.kind == "command" and grant.what == wanted.what for grant in grants)
    return any(one.kind in (wanted.kind, "write") and Path(wanted.what).is_relative_to(one.what) for one in grants)


def allowed_path(workspace: RunWorkspace, name: str, *, write: bool = False, why: str = "") -> Path:
    """Returns the real path for a name from the model. Raises Refusal, or asks the operator, if it is off limits."""
    if "\0" in name:
        raise Refusal("A path cannot hold a NUL character.")
    root = workspace.run.root
    path = real(workspace.cwd / os.path.expanduser(name))  # noqa: PTH111 (pathlib raises for unknown users)
    if not write and any(map(path.is_relative_to, (real(workspace.output_folder), *workspace.skill_folders))):
        return path
    if workspace.environment.private.hides(path, root) or any(path.is_relative_to(view) for view in _SYSTEM_VIEWS):
        raise Refusal(f"{name} is private, and cannot be granted.")
    if write and any(path.is_relative_to(folder) for folder in own_code()):
        raise Refusal(f"{name} is Leadline's own code, which no run may change.")
    if not path.is_relative_to(root):
        if workspace.for_small_model:
            # Small models invent absolute paths, and each would wake the operator.
            raise Refusal(f"{name} is outside the workspace. Use a relative path, such as {path.name}.")
        require(workspace, Grant(kind="write" if write else "read", what=str(path), why=why or "outside the workspace"))
    elif write and ".git" in path.relative_to(root).parts:
        require(workspace, Grant(kind="write", what=str(path), why=why or "one of git's own files"))
    return path


def risk_of(command: str, workspace: Path) -> str | None:
    """Returns why the operator must approve a command whose effects the sandbox cannot contain, or None.

    This reads the command's text, so it catches what a model does in good faith and not what a script hides. The list
    stands apart from the auditor's table of effects, which says what claims a command supports and not what it risks.
    """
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
