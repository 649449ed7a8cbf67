"""Finds the home folder of whoever works in a workspace, which is not Leadline's if it runs under its own user."""

import contextlib
import os
import pwd
import re
from pathlib import Path

_HOME = re.compile(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)")


def home_for(workspace: Path) -> Path:
    """Returns the home of the workspace's owner if that is the user who works there, and else this user's."""
    owners = {}
    for folder in (workspace, *workspace.parents):
        with contextlib.suppress(OSError, ValueError):
            owners[folder] = folder.stat().st_uid
    owner, own = next(iter(owners.values()), 0), os.geteuid()
    # Root works in anyone's folders, as in a container, and root's folders say nothing about who works in them.
    if own == 0 or owner in (0, own):
        return Path.home()
    try:
        home = Path(pwd.getpwuid(owner).pw_dir)
    except KeyError:
        home = [folder for folder, uid in owners.items() if uid == owner][-1]
    is_shared = os.access(workspace, os.W_OK) and not workspace.is_relative_to(home)
    return Path.home() if is_shared else home


def expand_home(name: str, home: Path) -> Path:
    """Replaces a leading `~`, `$HOME` or `${HOME}` with `home`, and `~user` with that user's."""
    return Path(os.path.expanduser(_HOME.sub(lambda _: str(home), name)))  # noqa: PTH111 (pathlib raises for unknown users)
