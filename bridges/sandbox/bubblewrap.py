"""The sandbox built from Linux namespaces."""

import contextlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from leadline.bridges.base.private_paths import real
from leadline.bridges.sandbox import scratch
from leadline.bridges.sandbox.base import JobSetup, Sandbox
from leadline.bridges.sandbox.job import SERVICE_SOCKETS, search_path
from leadline.bridges.sandbox.run_folders import PREFIX

_TMP = Path("/tmp")
_RECENT_IN_TMP = 40
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_Mount = tuple[Path, list[str]]
"""A mount point, and the arguments that come before it."""


@dataclass(frozen=True)
class Bubblewrap(Sandbox):
    program: str
    overlay: bool

    name = "bubblewrap"
    confines = True
    sees_processes = False

    def arrange(self, setup: JobSetup) -> None:
        view = setup.view
        setup.write_targets[_TMP] = setup.tmp
        setup.env["TMPDIR"] = str(_TMP)
        shown = _shown_in_tmp(setup)
        project = self._project_mounts(setup)
        mounts: list[_Mount] = [(_TMP, ["--bind", str(setup.tmp)])]
        mounts += [(path, ["--ro-bind-try", str(path)]) for path in shown]
        for path, access in view.outermost_first():
            if access == "write":
                mounts.append((path, ["--bind-try", str(path)]))
            elif access == "read" and path != _TMP and not any(path.is_relative_to(root) for root, _ in project):
                mounts.append((path, ["--ro-bind-try", str(path)]))
        mounts += [*project, (setup.scratch, ["--bind", str(setup.scratch)])]
        hiding = list(_hiding_mounts(setup, [point for point, _ in mounts if point != _TMP]))

        setup.prefix = [self.program, *_ISOLATION, *(["--share-net"] if setup.job.network else [])]
        setup.prefix += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        for point, arguments in sorted([*mounts, *hiding], key=lambda mount: len(mount[0].parts)):
            setup.prefix += [*arguments, str(point)]
        for point, arguments in hiding:
            if "--tmpfs" in arguments:
                setup.prefix += ["--remount-ro", str(point)]
        setup.prefix += ["--chdir", str(setup.cwd), "--"]

    def _project_mounts(self, setup: JobSetup) -> list[_Mount]:
        """Returns the mounts that make the project writable for this run only."""
        changes, original = setup.scratch / "changes", setup.scratch / "original"
        roots = setup.roots()
        layered = [root for root in roots if self.overlay and not _has_mounts_inside(root)]
        for root in roots:
            # An overlay keeps each file's owner, so another user's project would stay read-only in it.
            if root in layered and _is_own(root) and _is_own(setup.cwd):
                return _overlay(root, changes, setup)
            if scratch.copy(root, changes, setup.view, original=original):
                setup.write_targets[root] = changes
                # A mount that hides a private path would follow a link, so it needs a plain mount point.
                for hidden in setup.view.paths_with("none"):
                    if hidden.is_relative_to(root) and (link := changes / hidden.relative_to(root)).is_symlink():
                        link.unlink()
                return [(root, ["--bind", str(changes)]), (original, ["--ro-bind", str(root)])]
        if not layered:
            return []
        # Too large to copy. Folders that are already in the upper layer are this user's, so they take new files.
        scratch.copy_folders(layered[0], changes, setup.view)
        return _overlay(layered[0], changes, setup)


def _overlay(root: Path, changes: Path, setup: JobSetup) -> list[_Mount]:
    changes.mkdir(exist_ok=True)
    (work := setup.scratch / "overlay").mkdir()
    setup.write_targets[root] = changes
    return [(root, ["--overlay-src", str(root), "--overlay", str(changes), str(work)])]


def _is_own(folder: Path) -> bool:
    """Returns whether a folder and its entries have this user and group, the only ones that the sandbox can map."""
    try:
        owners = {(status.st_uid, status.st_gid) for status in map(os.lstat, (folder, *folder.iterdir()))}
    except OSError:
        return False
    return owners == {(os.geteuid(), os.getegid())}


def _shown_in_tmp(setup: JobSetup) -> set[Path]:
    """Returns what the command's own /tmp shows of the real one: what it names, its tools and the newest entries."""
    copied = scratch.copy_named_files(setup.job.named, setup.tmp, setup.view)
    ages = {}
    for entry in _TMP.iterdir():
        with contextlib.suppress(OSError):
            status = entry.lstat()
            ordinary = stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode)
            if ordinary and not entry.name.startswith((PREFIX, ".", "ssh-", "tmux-", "pytest-of-", "hsperf")):
                ages[entry] = status.st_mtime
    recent = sorted(ages, key=ages.__getitem__)[-_RECENT_IN_TMP:]
    wanted = (*setup.job.named, setup.cwd, setup.job.workspace, setup.job.home, *search_path())
    needed = {path for given in wanted for path in (given, real(given)) if _TMP in path.parents}
    shown = set()
    for path in {*recent, *needed}:
        top = Path(*path.parts[:3])
        if top.is_symlink():
            with contextlib.suppress(FileExistsError):
                (setup.tmp / top.name).symlink_to(top.readlink())
        elif top.name.startswith("pytest-of-"):
            # pytest must be able to make its own folders beside these.
            (setup.tmp / top.name).mkdir(mode=0o700, exist_ok=True)
            shown.add(real(Path(*path.parts[:4])))
        elif top not in copied and not top.name.startswith(PREFIX):
            shown.add(top)
    return {path for path in shown if setup.view.access(path) != "none"}


def _hiding_mounts(setup: JobSetup, mounted: list[Path]) -> Iterator[_Mount]:
    view = setup.view
    hidden = [path for path in view.paths_with("none") if view.access(path.parent) != "none"]
    hidden += [path for path in _sockets() if view.access(path) != "none"]
    original = setup.scratch / "original"
    for path in dict.fromkeys(hidden):
        if not os.path.lexists(path) or path.is_relative_to("/dev"):
            continue
        if _TMP in path.parents and not any(path.is_relative_to(point) for point in mounted):
            continue
        cover = ["--perms", "0111", "--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
        yield path, cover
        for root in setup.write_targets:
            if original in mounted and root != _TMP and root in path.parents:
                yield original / path.relative_to(root), cover


def _sockets() -> Iterator[Path]:
    """Yields the sockets to hide, because a read-only mount does not stop a connection."""
    names = {"/run/docker.sock", "/var/run/docker.sock", os.environ.get("SSH_AUTH_SOCK", "")}
    names.add(os.environ.get("DOCKER_HOST", "").removeprefix("unix://"))
    with contextlib.suppress(OSError):
        lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
        names.update(line.split(None, 7)[-1] for line in lines)
    # Sockets mounted from a container's host are in no list.
    for folder in (Path("/run"), Path("/run/podman"), Path("/run/containerd"), Path("/run/dbus")):
        with contextlib.suppress(OSError):
            names.update(map(str, folder.iterdir()))
    for path in (real(Path(name)) for name in names if name.startswith("/")):
        with contextlib.suppress(OSError):
            if path.is_socket() and not any(path.is_relative_to(folder) for folder in SERVICE_SOCKETS):
                yield path


def _has_mounts_inside(root: Path) -> bool:
    """Returns whether anything is mounted below `root`, in which case Linux refuses an overlay on it."""
    lines = os.fsdecode(Path("/proc/self/mountinfo").read_bytes()).splitlines()
    return any(line.split()[4].replace("\\040", " ").startswith(f"{root}/") for line in lines)
