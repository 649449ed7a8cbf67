"""Reads and changes text files for the file tools."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import decode_with_encoding
from leadline.kernel.workspace.run_workspace import RunWorkspace

MAX_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class TextFile:
    """A file's text, with Unix line ends and no byte order mark. `encode` restores the file's own."""

    text: str
    mark: bytes
    encoding: str
    newline: str

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        file = decode_with_encoding(_read_with_mode(path)[0])
        if "\0" in (text := file.text):
            raise LeadlineError(f"{path.name} is not text.")
        newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        return cls(text.replace(newline, "\n"), file.mark, file.encoding, newline)

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.replace(self.newline, "\n").replace("\n", self.newline).encode(self.encoding)
        except UnicodeEncodeError:
            raise LeadlineError(f"The file is in {self.encoding}, which cannot hold that text.") from None


def earlier_version(run_folder: Path, path: Path) -> Path:
    """Returns where the last version of a file is kept. The same path with `.absent` says that there was no file."""
    return run_folder / "earlier" / hashlib.sha256(os.fsencode(path)).hexdigest()


def replace_content(workspace: RunWorkspace, path: Path, content: bytes | None) -> None:
    """Writes the file, or removes it if `content` is None, and keeps its earlier version."""
    copy, mode = earlier_version(workspace.folder, path), None
    copy.parent.mkdir(exist_ok=True)
    try:
        earlier, mode = _read_with_mode(path)
        copy.write_bytes(earlier)
    except FileNotFoundError:
        copy.unlink(missing_ok=True)
        copy.with_suffix(".absent").touch()
    # A new file replaces the old, so that a crash leaves one version whole and a hard link's other name is untouched.
    draft = f".leadline-{os.urandom(6).hex()}"
    with _open_folder(path.parent, create=True) as folder:
        try:
            if content is not None:
                descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
                with os.fdopen(descriptor, "wb") as stream:
                    stream.write(content)
                    if mode is not None:
                        os.fchmod(stream.fileno(), mode)
                os.replace(draft, path.name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path.name if content is None else draft, dir_fd=folder)


def _read_with_mode(path: Path) -> tuple[bytes, int]:
    """Returns the file's bytes and its permissions."""
    with _open_folder(path.parent) as folder:
        descriptor = os.open(path.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise LeadlineError(f"{path.name} is {'a folder' if path.is_dir() else 'not an ordinary file'}.")
        if status.st_size > MAX_BYTES:
            raise LeadlineError(f"{path.name} is larger than {MAX_BYTES // 2**20} MiB; use the shell on it.")
        with os.fdopen(descriptor, "rb", closefd=False) as stream:
            return stream.read(MAX_BYTES), status.st_mode & 0o777
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def _open_folder(path: Path, *, create: bool = False) -> Iterator[int]:
    """Opens a real path without following links: a background process could have put one in since it was allowed."""
    flags = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
    descriptor = os.open(path.anchor, flags)
    try:
        for name in path.parts[1:]:
            if create and not os.access(name, os.F_OK, dir_fd=descriptor):
                os.mkdir(name, dir_fd=descriptor)
            outer, descriptor = descriptor, os.open(name, flags, dir_fd=descriptor)
            os.close(outer)
        yield descriptor
    finally:
        os.close(descriptor)
