"""The backup file: a zip of a manifest, the ledger and the experience store."""

import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import decode, parse_json
from leadline.bridges.base.text import one_line

FORMAT_VERSION = 1
LEDGER, BODY = "ledger.db", "body"
MAX_FILES = 200_000
_MANIFEST, _MAX_MANIFEST_BYTES = "manifest.json", 64 * 1024
# A repository's settings and hooks can name programs to run, so only its history is backed up.
_HISTORY = re.compile(r"body/\.git/(HEAD|index|packed-refs|refs/.+|objects/(?!info/).+)(?<!\.lock)")


def belongs(name: str) -> bool:
    """Tells whether a backup may hold a file of this name."""
    parts = name.split("/")
    if any(part in ("", ".", "..") for part in parts) or "\\" in name:
        return False
    if ".git" in map(str.casefold, parts):
        return bool(_HISTORY.fullmatch(name))
    return name == LEDGER or (parts[0] == BODY and len(parts) > 1)


def body_files(home: Path) -> Iterator[str]:
    for path in sorted((home / BODY).rglob("*")):
        if path.is_file() and not path.is_symlink() and belongs(name := path.relative_to(home).as_posix()):
            yield name


def pack(folder: Path, file: Path, facts: Json) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3, strict_timestamps=False) as archive:
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT_VERSION} | facts, indent=2))
        for name in (LEDGER, *body_files(folder)):
            archive.write(folder / name, name)


def unpack(file: Path, folder: Path) -> None:
    """Unpacks a backup. It checks every name and size before it writes anything, and each checksum as it writes."""
    try:
        with zipfile.ZipFile(file) as archive:
            _check_manifest(archive, file)
            members = [member for member in archive.infolist() if member.filename != _MANIFEST and not member.is_dir()]
            _check_members(members, file, folder)
            for member in members:
                path = folder / member.filename
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with archive.open(member) as source, path.open("xb") as target:
                    shutil.copyfileobj(source, target)
                path.chmod(0o700 if member.external_attr >> 16 & 0o100 else 0o600)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, FileExistsError) as error:
        raise LeadlineError(f"{file} is not a whole Leadline backup ({one_line(str(error), 120)}).") from None


def _check_manifest(archive: zipfile.ZipFile, file: Path) -> None:
    if not {_MANIFEST, LEDGER} <= set(archive.namelist()):
        raise LeadlineError(f"{file} is not a Leadline backup: it lacks {_MANIFEST} or {LEDGER}.")
    with archive.open(_MANIFEST) as stream:
        manifest = parse_json(decode(stream.read(_MAX_MANIFEST_BYTES)), f"The manifest of {file}")
    found = manifest.get("format") if isinstance(manifest, dict) else None
    if not isinstance(found, int):
        raise LeadlineError(f"{file} is not a Leadline backup: its manifest names no format.")
    if found > FORMAT_VERSION:
        raise LeadlineError(
            f"{file} has format {found}, from a newer Leadline; this one reads up to {FORMAT_VERSION}. Upgrade it."
        )


def _check_members(members: list[zipfile.ZipInfo], file: Path, folder: Path) -> None:
    if len(members) > MAX_FILES:
        raise LeadlineError(f"{file} holds {len(members):,} files; the limit is {MAX_FILES:,}.")
    for member in members:
        # Python unpacks the other methods without a bound on memory.
        if not belongs(member.filename) or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise LeadlineError(f'{file} holds "{one_line(member.filename, 80)}", which is no part of a backup.')
    # The data is held three times: unpacked, in the ledger's log and in the ledger.
    needed, free = 3 * sum(member.file_size for member in members), shutil.disk_usage(folder).free
    if needed > free:
        raise LeadlineError(f"Restoring {file} needs {needed // 2**20:,} MiB, and {free // 2**20:,} MiB are free.")
