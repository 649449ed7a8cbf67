"""Reading and changing text files, for the tools that do."""

import codecs
import hashlib
import os
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path

from leadline.bridges.errors import LeadlineError
from leadline.kernel.work import Work

MAX_BYTES = 16 * 1024 * 1024
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class TextFile:
    """The text has Unix line ends and no byte order mark; the file keeps its own."""

    text: str
    mark: bytes
    encoding: str
    newline: str

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise LeadlineError(f"{path.name} is {'a folder' if path.is_dir() else 'not an ordinary file'}.")
        if status.st_size > MAX_BYTES:
            raise LeadlineError(f"{path.name} is larger than {MAX_BYTES // 2**20} MiB; use the shell on it.")
        raw = path.read_bytes()
        mark = next((mark for mark in _MARKS if raw.startswith(mark)), b"")
        try:
            text = raw[len(mark) :].decode(encoding := _MARKS.get(mark, "utf-8"))
        except UnicodeDecodeError:
            text = raw[len(mark) :].decode(encoding := "latin-1")
        if "\0" in text:
            raise LeadlineError(f"{path.name} is not text.")
        newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        return cls(text.replace(newline, "\n"), mark, encoding, newline)

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.replace(self.newline, "\n").replace("\n", self.newline).encode(self.encoding)
        except UnicodeEncodeError:
            raise LeadlineError(f"The file is in {self.encoding}, which cannot hold that text.") from None


def earlier_version(work: Work, path: Path) -> Path:
    """A copy; or beside it with the suffix `.absent`, a sign that there was no file."""
    return work.folder / "earlier" / hashlib.sha256(os.fsencode(path)).hexdigest()


def replace_content(work: Work, path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():
        raise LeadlineError(f"{path.name} is {'a folder' if path.is_dir() else 'not an ordinary file'}.")
    copy = earlier_version(work, path)
    copy.parent.mkdir(exist_ok=True)
    if path.exists():
        shutil.copyfile(path, copy)
    else:
        copy.unlink(missing_ok=True)
        copy.with_suffix(".absent").touch()
    path.parent.mkdir(parents=True, exist_ok=True)
    # A new file in its place, so that a crash leaves one version whole and a hard link's other name is untouched.
    draft = path.with_name(f".leadline-{os.urandom(6).hex()}")
    try:
        with draft.open("xb") as stream:
            stream.write(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
