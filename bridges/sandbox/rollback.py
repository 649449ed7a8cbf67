"""Lets a command see a project with some files as they were earlier. The real project is never touched."""

import os
import shlex
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

# Python and build tools tell a changed source by its time, some only to the second.
_AHEAD_SECONDS = 2


@dataclass(frozen=True)
class Rollback:
    root: Path
    """The project's real path."""
    removed: tuple[str, ...]
    """Files below it that are taken away first."""
    earlier: Path
    """A folder whose files are then laid over it."""
    python_hook: Path
    """A folder for PYTHONPATH that sends an editable install's imports to the copy, wherever the sandbox puts it."""

    @property
    def variables(self) -> dict[str, str]:
        """Returns the hook's variables. The sandbox rewrites the project's path in them to the copy's."""
        return {"PYTHONPATH": str(self.python_hook), "LEADLINE_COPY": str(self.root)}

    def prelude(self, scratch: Path, root: str) -> str:
        """Returns shell text that does this to the command's own copy of the project, which it knows as `root`."""
        files, listing, later = scratch / "earlier", scratch / "removed", time.time() + _AHEAD_SECONDS
        shutil.copytree(self.earlier, files, symlinks=True)
        for path in files.rglob("*"):
            os.utime(path, (later, later), follow_symlinks=False)
        listing.write_bytes(b"".join(os.fsencode(name) + b"\0" for name in self.removed))
        root, files_word, listing_word = map(shlex.quote, (root, f"{files}/.", str(listing)))
        steps = f"cd {root} && xargs -0 rm -f -- <{listing_word} && cp -RPp {files_word} ."
        return f"({steps}) || {{ echo 'leadline sandbox: the earlier files could not be put back'; exit 125; }}\n"
