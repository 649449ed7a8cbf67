"""Checks `file` evidence: a file or folder is there, and is what was claimed. Its content is never quoted."""

import os
import re
import stat
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import unquote

from pydantic import Field, field_validator

from leadline.auditor.checks.base import Check, CheckBatch
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, contradicted, unverified, verified
from leadline.bridges.base import expectation, file_search
from leadline.bridges.base.expectation import Presence
from leadline.bridges.base.text import counted

_CLOCK_SKEW = timedelta(minutes=5)
# These show the reader's own environment and memory.
_SYSTEM_VIEWS = ("/proc/", "/sys/")
_CREDENTIAL_NAME = re.compile(
    r"\.env(\..+)?|id_(rsa|dsa|ecdsa|ed25519)|.+\.(pem|key|p12|pfx|keystore)|\.?(credentials|secrets?)(\.\w+)?|\.netrc"
)


class FileEvidence(Evidence):
    sha256: str | None = None
    fresh_within_minutes: float | None = Field(None, gt=0, le=10**8)

    @field_validator("sha256")
    @classmethod
    def _read_digest(cls, text: str | None) -> str | None:
        digest = text and text.strip().lower().removeprefix("sha256:")
        if digest and not re.fullmatch(r"[0-9a-f]{64}", digest):
            raise ValueError("should be the whole digest, 64 hexadecimal digits")
        return digest


def pin(evidence: FileEvidence, origin: Origin, batch: CheckBatch) -> FileEvidence:
    name = evidence.value.strip("`'\"")
    if name.startswith("file://"):
        name = unquote(name.removeprefix("file://"))
    name = re.sub(r"^\$(HOME|\{HOME\})/", "~/", name)
    path = origin.resolve(name, evidence.cwd or evidence.repo)
    return evidence.model_copy(update={"value": str(path), "cwd": None, "repo": None})


def run(evidence: FileEvidence, origin: Origin, batch: CheckBatch) -> Outcome:
    path = _real(evidence.value, batch)
    if _is_private(path, evidence, origin, batch):
        return unverified("that path is private, so Leadline does not look there")
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            return _judge_folder(path, evidence, batch)
        if not stat.S_ISREG(status.st_mode):
            return unverified("that is a pipe, socket or device, which Leadline does not read")
        return _judge_file(path, status, evidence, batch)
    except (FileNotFoundError, NotADirectoryError):
        if origin.files_elsewhere:
            return unverified("it is not on Leadline's disk, but this agent's files are kept elsewhere")
        broken_link = Path(evidence.value).is_symlink()
        return contradicted(f"a file at {evidence.value}", "a link to nothing" if broken_link else "nothing there")
    except OSError as error:
        return unverified(f"Leadline cannot read it: {error.strerror}")


def _real(name: str, batch: CheckBatch) -> Path:
    """Resolves links. That costs a system call for each part of a path, so a batch does it once for each folder."""
    folder, last = os.path.split(name)
    joined = f"{batch.once(('real', folder), lambda: os.path.realpath(folder))}/{last}"
    is_plain = last not in ("", ".", "..") and folder != "/" and not os.path.islink(joined)  # noqa: PTH114
    return Path(joined if is_plain else os.path.realpath(joined))


def _is_private(path: Path, evidence: FileEvidence, origin: Origin, batch: CheckBatch) -> bool:
    workspace = origin.resolve(None)
    if str(path).startswith(_SYSTEM_VIEWS) or batch.environment.private.hides_real(str(path), workspace):
        return True
    # Repeated guesses with `expect` or `sha256` would spell out a secret.
    probes_content = bool(evidence.expect or evidence.sha256)
    is_credential = bool(_CREDENTIAL_NAME.fullmatch(path.name))
    return probes_content and is_credential and not path.is_relative_to(workspace.resolve())


def _judge_file(path: Path, status: os.stat_result, evidence: FileEvidence, batch: CheckBatch) -> Outcome:
    content = file_search.scan_file(path, text=evidence.expect, whole_digest=bool(evidence.sha256))
    if content.blank:
        return contradicted(f"content in {evidence.value}", "a blank file" if status.st_size else "an empty file")
    if evidence.sha256 and content.complete and content.sha256 != evidence.sha256:
        return contradicted(f"sha256 {evidence.sha256[:12]}… for {path.name}", f"sha256 {content.sha256[:12]}…")
    if content.text is Presence.DOUBTFUL:
        return unverified(expectation.why_doubtful(evidence.expect or "", "the file"))
    if content.complete and content.text is Presence.ABSENT:
        return contradicted(f'"{evidence.expect}" in {evidence.value}', "the file does not have that text")
    if not content.complete and (evidence.sha256 or content.text is Presence.ABSENT):
        return unverified(f"the file is larger than the {file_search.MAX_BYTES // 2**30} GiB that Leadline reads")
    facts = [f"{path.name} has {counted(status.st_size, 'byte')}"]
    facts += [f'with "{evidence.expect}"'] if evidence.expect else []
    facts += ["and the stated sha256"] if evidence.sha256 else []
    identity = f"{status.st_size}:{content.start_sha256[:20]}"
    return _judge_freshness(" ".join(facts), identity, status.st_mtime, evidence, batch)


def _judge_folder(path: Path, evidence: FileEvidence, batch: CheckBatch) -> Outcome:
    listing = file_search.scan_folder(path)
    if not listing.files:
        return contradicted(f"files in {evidence.value}", "an empty folder")
    if evidence.sha256 or evidence.expect:
        return unverified('that is a folder; "expect" and "sha256" need the path of a file')
    seen = f"{path.name}/ holds {'' if listing.complete else 'at least '}{counted(listing.files, 'file')}"
    outcome = _judge_freshness(seen, f"{path}:{listing.files}:{listing.size}", listing.newest, evidence, batch)
    if outcome.is_contradicted and not listing.complete:
        return unverified(
            f"the folder has more than {file_search.MAX_ENTRIES:,} entries; name the file that should be fresh"
        )
    return outcome


def _judge_freshness(seen: str, identity: str, modified: float, evidence: FileEvidence, batch: CheckBatch) -> Outcome:
    changed_at = datetime.fromtimestamp(modified, UTC)
    if minutes := evidence.fresh_within_minutes:
        age = batch.environment.clock() - changed_at
        if age < -_CLOCK_SKEW:
            return unverified(f"its modification time, {batch.environment.local(changed_at)}, is in the future")
        if age > timedelta(minutes=minutes):
            expected = f"{evidence.value} changed in the last {minutes:g} min"
            return contradicted(expected, f"last changed {batch.environment.local(changed_at)}")
    return verified(seen, identity=identity, made_at=changed_at)


CHECK = Check(FileEvidence, pin, run)
