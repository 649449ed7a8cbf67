"""Imports a Barnacle store into the ledger. The store is only read, and importing it again changes nothing."""

from dataclasses import dataclass, field
from pathlib import Path

from leadline.auditor.auditor import Auditor
from leadline.auditor.barnacle import handover
from leadline.auditor.barnacle.reader import Project
from leadline.auditor.checks.base import CheckBatch
from leadline.auditor.hypotheses import tracked_evidence
from leadline.auditor.hypotheses.tracked_evidence import Pinned
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.evidence import Origin
from leadline.auditor.records.hypothesis import BarnacleSource, Hypothesis
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError

_ACTOR = "import"
_BATCH = 200


@dataclass
class ImportResult:
    ids: list[str] = field(default_factory=list)
    unchanged: int = 0
    skipped: list[Json] = field(default_factory=list)
    warnings: list[Json] = field(default_factory=list)
    """What could not be read in the projects that were imported."""

    def to_json(self) -> Json:
        return {
            "imported": len(self.ids),
            "unchanged": self.unchanged,
            "skipped": self.skipped,
            "warnings": self.warnings,
        }


def import_store(auditor: Auditor, folder: Path, origin: Origin) -> ImportResult:
    folder = folder / "projects" if (folder / "projects").is_dir() and not _files(folder) else folder
    paths, result = _files(folder), ImportResult()
    first_with: dict[str, str] = {}
    with CheckBatch(auditor.environment) as batch:
        for start in range(0, len(paths), _BATCH):
            changed = _read(auditor, paths[start : start + _BATCH], first_with, result)
            ready = [(path, project, project.evidence(origin, batch)) for path, project in changed]
            with auditor.ledger.write() as tx:
                count = len(result.ids)
                for path, project, evidence in ready:
                    try:
                        _store(tx, project, evidence, origin, result)
                    except LeadlineError as error:
                        result.skipped.append({"file": path.name, "reason": str(error)})
                handover.note_import(tx, result.ids[count:])
    with auditor.ledger.write() as tx:
        handover.note_store(tx, folder, [entry["file"] for entry in result.skipped])
    return result


def _files(folder: Path) -> list[Path]:
    try:
        found = [path for path in folder.iterdir() if path.suffix.lower() == ".json" and not path.name.startswith("._")]
    except OSError as error:
        raise LeadlineError(f"Cannot read the Barnacle store {folder}: {error.strerror}.") from None
    # Of "a.json" and "a copy.json", which hold one id, the first is the one that Barnacle used.
    return sorted(found, key=lambda path: (len(path.stem), path.stem))


def _read(
    auditor: Auditor, paths: list[Path], first_with: dict[str, str], result: ImportResult
) -> list[tuple[Path, Project]]:
    changed = []
    with auditor.ledger.read() as tx:
        for path in paths:
            try:
                project = Project.read(path, tx.now, auditor.settings.alerts.zone)
                if first_with.setdefault(project.id, path.name) != path.name:
                    raise LeadlineError(f'Its id, "{project.id}", is also that of {first_with[project.id]}.')
                known = tx.hypotheses.get(project.id)
            except LeadlineError as error:
                result.skipped.append({"file": path.name, "reason": str(error).replace(str(path), "It")})
                continue
            if known and known.source and known.source.digest == project.digest:
                result.unchanged += 1
            else:
                changed.append((path, project))
    return changed


def _store(tx: Transaction, project: Project, evidence: list[Pinned], origin: Origin, result: ImportResult) -> None:
    known, fields = tx.hypotheses.get(project.id), project.fields
    if known and known.source and known.source.digest == project.digest:
        result.unchanged += 1
        return
    if known and not (known.source and known.source.updated_at == known.updated_at and not known.archived):
        raise LeadlineError(f'"{project.id}" has its own history in Leadline, which was kept.')
    if known:
        hypothesis = known.model_copy(update=fields)
    else:
        created_at = project.moment("createdAt", "updatedAt")
        owner = {"agent": origin.agent, "workspace": origin.workspace}
        hypothesis = Hypothesis(id=project.id, created_at=created_at, **owner, **fields)
    if action := project.action(hypothesis.last_action.number + 1 if hypothesis.last_action else 1):
        tracked_evidence.replace_action(hypothesis, action, evidence, origin, hypothesis.updated_at)
    logged = [entry.event.line for entry in tx.history.of(project.id, events.Logged)] if known else []
    hypothesis.log_entries = project.work_logged
    hypothesis.source = BarnacleSource(digest=project.digest, updated_at=hypothesis.updated_at, extra=project.extra)
    tx.hypotheses.save(hypothesis, events.Imported(file=project.raw), actor=_ACTOR)
    for entry in project.log:
        if entry not in logged:
            tx.history.append(events.Logged(line=entry), actor=_ACTOR, **hypothesis.about())
    result.ids.append(project.id)
    result.warnings += [{"id": project.id, "reason": reason} for reason in project.unread_dates]
