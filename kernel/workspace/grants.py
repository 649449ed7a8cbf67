"""What a run may touch, and asking the operator for more."""

import os
from functools import cache
from pathlib import Path

import leadline
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.private_paths import real
from leadline.kernel.state.records import Exit, Grant, RunEnded
from leadline.kernel.workspace.active_run import ActiveRun

_SYSTEM_VIEWS = ("/proc", "/sys", "/dev")


class Refusal(LeadlineError):
    """A call that was not carried out."""


@cache
def own_code() -> tuple[Path, ...]:
    package = Path(leadline.__file__).parent
    return tuple(real(package / room) for room in ("plugin", "kernel", "auditor", "bridges"))


def runs_later(root: Path) -> tuple[Path, ...]:
    """What git would run for the user afterwards, outside any sandbox."""
    return (root / ".git/hooks", root / ".git/config") if (root / ".git").is_dir() else ()


def require(work: ActiveRun, grant: Grant) -> None:
    """Returns if the operator allows it. If nobody is there to ask, the run ends here and waits."""
    run = work.run
    if _is_among(grant, run.grants):
        return
    if not _is_among(grant, run.denied):
        if not work.watcher.ask:
            run.wanted = grant
            raise RunEnded(Exit.NEEDS_GRANT, f"It asks to {grant}.")
        with work.off_the_clock():
            allowed = work.watcher.ask(grant)
        work.check_limits()
        (run.grants if allowed else run.denied).append(grant)
        if allowed:
            run.drive.world = ""
            return
    raise Refusal(f"The operator does not allow you to {grant}. Find another way.")


def _is_among(wish: Grant, grants: list[Grant]) -> bool:
    if wish.kind == "command":
        return any(grant.kind == "command" and grant.what == wish.what for grant in grants)
    return any(grant.kind in (wish.kind, "write") and Path(wish.what).is_relative_to(grant.what) for grant in grants)


def reach(work: ActiveRun, name: str, *, write: bool = False, why: str = "") -> Path:
    """The real path for a name from the model, once it is known to be allowed."""
    if "\0" in name:
        raise Refusal("A path cannot hold a NUL character.")
    root = work.run.root
    path = real(Path(work.run.workspace) / os.path.expanduser(name))  # noqa: PTH111 (pathlib raises for unknown users)
    if not write and path.is_relative_to(real(work.spilled)):
        return path
    if work.environment.private.hides(path, root) or any(path.is_relative_to(view) for view in _SYSTEM_VIEWS):
        raise Refusal(f"{name} is private, and cannot be granted.")
    if write and any(path.is_relative_to(room) for room in own_code()):
        raise Refusal(f"{name} is Leadline's own code, which no run may change.")
    if not path.is_relative_to(root):
        if work.mode == "small":
            # Small models invent absolute paths, and each would wake the operator.
            raise Refusal(f"{name} is outside the workspace. Use a relative path, such as {path.name}.")
        require(work, Grant(kind="write" if write else "read", what=str(path), why=why or "outside the workspace"))
    elif write and ".git" in path.relative_to(root).parts:
        require(work, Grant(kind="write", what=str(path), why=why or "one of git's own files"))
    return path
