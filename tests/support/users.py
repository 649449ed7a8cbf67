"""Runs programs as other users, by number, in a mount namespace that leaves the machine's accounts and modes alone."""

import os
import shlex
import sys
from pathlib import Path

import leadline
from tests.support.peers import program, root


class Users:
    """`homes` gives accounts to uids. They reach the interpreter, this code and `folder` even below a closed /root."""

    def __init__(self, folder, homes):
        root("act as two users")
        accounts = "".join(f"u{uid}:x:{uid}:{uid}::{home}:/bin/sh\n" for uid, home in homes.items())
        (folder / "passwd").write_text(Path("/etc/passwd").read_text() + accounts)
        (folder / "passwd").chmod(0o644)
        folder.chmod(0o755)
        (stage := folder / "stage").mkdir()
        tools = (Path(program(name)).resolve().parents[1] for name in ("bwrap", "git"))
        code = Path(leadline.__file__).resolve().parents[2]
        needed = {path.resolve() for path in (folder, Path(sys.prefix), Path(sys.base_prefix), code, *tools)}
        needed = sorted(path for path in needed if not needed & set(path.parents))
        steps = [["mount", "--bind", folder / "passwd", "/etc/passwd"]]
        # A closed folder is replaced by an open one that holds only what is needed. `folder`'s own comes last.
        closed = {path: next((up for up in path.parents[::-1] if not up.stat().st_mode & 1), None) for path in needed}
        for top in sorted(set(closed.values()) - {None}, key=folder.is_relative_to):
            steps += [["mount", "-t", "tmpfs", "-o", "mode=755", "none", stage], ["mount", "--make-unbindable", stage]]
            for path in (path for path in needed if closed[path] == top):
                inside = stage / path.relative_to(top)
                steps += [["mkdir", "-p", inside], ["mount", "--rbind", path, inside]]
            steps += [["mount", "--make-private", stage], ["mount", "--rbind", stage, top]]
        self._script = " && ".join(["umask 022", *(shlex.join(map(str, step)) for step in steps), 'exec "$@"'])

    def prefix(self, uid):
        become = [program("setpriv"), f"--reuid={uid}", f"--regid={uid}", "--clear-groups", "--no-new-privs"]
        return [program("unshare"), "--mount", "sh", "-c", self._script, "sh", *become]


def give(folder, uid):
    for path in (folder, *folder.rglob("*")):
        os.lchown(path, uid, uid)
