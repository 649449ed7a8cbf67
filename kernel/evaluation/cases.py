"""Defines a case: a task to learn on, a similar task to be tested on, and how code grades each."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict, Field, ValidationError, model_validator

from leadline.auditor.hypotheses.intake.evidence import read_evidence_list
from leadline.bridges.base.config_section import Texts
from leadline.bridges.base.document import Document, Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.key_matching import explain
from leadline.kernel.acceptance.criteria import MAX_CHECKS
from leadline.kernel.experience.store.likeness import topic

MOST_CASES, _SHORTEST_MARKER, _LARGEST_GRADED = 500, 4, 16 * 1024 * 1024


def _require_relative(name: str) -> str:
    path = PurePosixPath(name)
    if not path.parts or path.is_absolute() or ".." in path.parts or "\0" in name:
        raise ValueError("should be a relative path inside the workspace")
    return name


RelativePath = Annotated[str, AfterValidator(_require_relative)]


class _Part(Document):
    model_config = ConfigDict(extra="forbid")


class Expected(_Part):
    """What a file must hold. With nothing set, the file only has to exist."""

    equals: str | None = None
    contains: Texts = Field(default_factory=list)
    lacks: Texts = Field(default_factory=list)

    def is_met(self, path: Path) -> bool:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _LARGEST_GRADED:
            return False
        text = path.read_bytes().decode(errors="replace")
        has_all, has_none = all(part in text for part in self.contains), not any(part in text for part in self.lacks)
        return self.equals in (None, text) and has_all and has_none


class TransferTask(_Part):
    goal: str = Field(min_length=1)
    files: dict[RelativePath, str] = Field(default_factory=dict)
    checks: list[Json] = Field(min_length=1)
    """Evidence that the run is given and can see."""
    expect: dict[RelativePath, Expected] = Field(min_length=1)
    """The files by which the run is graded afterwards. It never sees these."""

    def write_files(self, workspace: Path) -> None:
        for name, text in self.files.items():
            (workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (workspace / name).write_bytes(text.encode(errors="replace"))

    def is_done(self, workspace: Path) -> bool:
        return all(expected.is_met(workspace / name) for name, expected in self.expect.items())


class TransferCase(_Part):
    name: str = Field(pattern=r"^[\w.-]{1,60}$")
    train: TransferTask
    test: TransferTask
    markers: Texts = Field(default_factory=list)
    """Text that only training reveals. Finding it in the test's calls shows that recall was used."""

    @model_validator(mode="after")
    def _validate_markers(self) -> Self:
        visible = self.test.model_dump_json(exclude={"expect"}).casefold()
        for marker in self.markers:
            if len(marker) < _SHORTEST_MARKER or not (topic(marker) or marker.isdecimal()):
                raise ValueError(f'has the marker "{marker}", which is too common to show anything')
            if marker.casefold() in visible:
                raise ValueError(f'has the marker "{marker}", which its test gives away')
        return self


def read_cases(given: Any, source: str) -> list[TransferCase]:
    if not 0 < len(rows := given if isinstance(given, list) else [given]) <= MOST_CASES:
        raise LeadlineError(f"{source} should hold 1 to {MOST_CASES} cases.")
    cases = []
    for number, row in enumerate(rows, 1):
        try:
            cases.append(case := TransferCase.model_validate(row))
        except ValidationError as error:
            raise LeadlineError(f"In {source}, case {number}: {explain(error)}") from None
        for task in (case.train, case.test):
            read_evidence_list(task.checks, f"the checks of {case.name}", MAX_CHECKS)
    if len({case.name for case in cases}) < len(cases):
        raise LeadlineError(f"In {source}, each case needs a name of its own.")
    return cases
