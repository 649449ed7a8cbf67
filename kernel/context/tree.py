"""Names the files of a repository's context, and reads and writes them without following links out of it."""

import contextlib
import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from leadline.bridges.base.clock import Clock, system_clock
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, compact_json, decode, write_atomically

CONTEXT = "docs/context"
FEATURES = f"{CONTEXT}/features"
ADRS = f"{CONTEXT}/adrs"
STATE = ".context-state"
CACHE = ".context-cache"
SETTINGS = ".barry-cache"
MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_FILE_LINES = 500_000
_LOCAL_FOLDERS = (STATE, CACHE, SETTINGS)


class ContextTree:
    """A repository's files. Names are relative to the root and use `/`, as they do in every stored format."""

    def __init__(self, root: Path, clock: Clock = system_clock) -> None:
        self.root = Path(os.path.realpath(root))
        self.now = clock
        self._prefix = str(self.root).rstrip("/") + "/"
        self._folders: dict[str, str] = {}

    def has_context(self) -> bool:
        return self.is_folder(CONTEXT)

    def _real(self, name: str) -> str:
        # Uses strings and one lookup per folder, since every `resume` calls this for every file of every pack.
        folder, _, leaf = name.rpartition("/")
        if folder not in self._folders:
            self._folders[folder] = os.path.realpath(self._prefix + folder)
        path = f"{self._folders[folder]}/{leaf}"
        if leaf in (".", "..") or os.path.islink(path):  # noqa: PTH114
            path = os.path.realpath(path)
        if not f"{path}/".startswith(self._prefix) or "/.git/" in f"/{path[len(self._prefix) :]}/":
            raise LeadlineError(f"{name} leads outside the repository's files, so Leadline leaves it alone.")
        return path

    def path(self, name: str) -> Path:
        return Path(self._real(name))

    def exists(self, name: str) -> bool:
        return os.path.lexists(self._prefix + name)

    def is_folder(self, name: str) -> bool:
        return os.path.isdir(self._prefix + name)  # noqa: PTH112

    def names_in(self, folder: str) -> list[str]:
        try:
            return sorted(name for name in os.listdir(self._real(folder)) if name.isprintable())  # noqa: PTH208
        except (OSError, LeadlineError):
            return []

    def read_bytes(self, name: str) -> bytes | None:
        """Returns None if there is no such file."""
        try:
            path = self._real(name)
            status = os.stat(path)  # noqa: PTH116
            if not stat.S_ISREG(status.st_mode):
                raise LeadlineError(f"{name} should be a file, and is a folder, pipe or device.")
            if status.st_size > MAX_FILE_BYTES:
                raise LeadlineError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB.")
            with open(path, "rb") as stream:  # noqa: PTH123
                raw = stream.read()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError) as error:
            raise LeadlineError(f"Cannot read {name}: {getattr(error, 'strerror', error)}.") from None
        if len(raw) > MAX_FILE_LINES and raw.count(b"\n") > MAX_FILE_LINES:
            raise LeadlineError(f"{name} is longer than the limit of {MAX_FILE_LINES:,} lines.")
        return raw

    def read(self, name: str) -> str | None:
        raw = self.read_bytes(name)
        return None if raw is None else as_text(raw)

    def read_exactly(self, name: str) -> str | None:
        """Reads a file that will be written back, keeping its byte order mark and line ends."""
        raw = self.read_bytes(name)
        with contextlib.suppress(UnicodeDecodeError):
            if raw is None or b"\0" not in raw:
                return None if raw is None else raw.decode()
        raise LeadlineError(f"{name} is not UTF-8; save it as UTF-8, and try again.")

    def write(self, name: str, text: str, mode: int | None = None) -> None:
        """Writes atomically. An existing file keeps its permissions unless `mode` is given."""
        path = self.path(name)
        try:
            self.make_folder_for(name)
            write_atomically(path, text, mode or (stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o644))
        except (OSError, UnicodeError) as error:
            raise LeadlineError(f"Cannot write {name}: {getattr(error, 'strerror', error)}.") from None

    def append_rows(self, name: str, rows: Iterable[Json]) -> None:
        """Appends the rows in a single write, so that agents working side by side lose nothing."""
        path = self.path(name)
        try:
            self.make_folder_for(name)
            with path.open("a+b", buffering=0) as stream:
                size = stream.seek(0, os.SEEK_END)
                tail = os.pread(stream.fileno(), 4096, max(0, size - 4096))
                if b"\0" in tail:
                    raise LeadlineError(f"{name} is not UTF-8; save it as UTF-8, and try again.")
                end = "\r\n" if b"\r\n" in tail else "\n"
                start = end if tail and not tail.endswith(b"\n") else ""
                stream.write((start + "".join(compact_json(row) + end for row in rows)).encode(errors="replace"))
        except OSError as error:
            raise LeadlineError(f"Cannot write {name}: {error.strerror}.") from None

    def make_folder_for(self, name: str) -> None:
        """Makes the file's folder. A local folder gets a `.gitignore`, so that git leaves it out even before `init`."""
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        top = name.partition("/")[0]
        if top in _LOCAL_FOLDERS and not self.exists(f"{top}/.gitignore"):
            self.path(f"{top}/.gitignore").write_text("*\n")


def find_root(start: Path) -> Path:
    """Returns the nearest folder at or above `start` that has context, within its repository, or else `start`."""
    for folder in (start, *start.parents):
        is_repository = os.path.lexists(folder / ".git")
        # A home's own docs/context is not that of every folder below it.
        if os.path.isdir(folder / CONTEXT) and (is_repository or str(folder) != os.path.expanduser("~")):  # noqa: PTH111, PTH112
            return folder
        if is_repository:
            break
    return start


def from_folder(tree: ContextTree, folder: Path, given: str) -> str:
    """Makes a path that was typed in a subfolder relative to the root, if it names something in that subfolder."""
    file = re.split(r"[#:]", given)[0]
    if folder == tree.root or not file or given.startswith("/") or not os.path.lexists(folder / file):
        return given
    return os.path.relpath(folder / file, tree.root) + given[len(file) :]


def as_text(raw: bytes) -> str:
    return decode(raw).replace("\r\n", "\n").replace("\r", "\n")


def repo_path(text: str) -> str:
    """Normalises a path or pattern to forward slashes, with no `./` and no doubled or trailing slash."""
    path = text.strip().replace("\\", "/")
    return ("/" if path.startswith("/") else "") + "/".join(part for part in path.split("/") if part not in ("", "."))


def relative_to(tree: ContextTree, given: str) -> str:
    """Makes a path that an agent gave relative to the root. An absolute path outside the root stays absolute."""
    path = repo_path(given)
    if path.startswith("/") and (real := Path(os.path.realpath(path))).is_relative_to(tree.root):
        return repo_path(str(real.relative_to(tree.root)))
    return path
