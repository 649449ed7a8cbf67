"""The kinds of record in the experience store. The first letter of a record's id names its kind."""

import hashlib
import json
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from leadline.bridges.base.document import Document, Json, Moment

_FailureIds = Annotated[list[str], Field(validation_alias="shadow", serialization_alias="shadow")]
ProfileSection = Literal["compass", "character", "light", "shadow"]
"""The stored names of a profile's sections, which hold its aims, traits, successes and failures."""


class ExperienceRecord(Document):
    table: ClassVar[str]
    """The name of its TinyDB file and table."""
    letter: ClassVar[str]
    noun: ClassVar[str]
    title_format: ClassVar[str]

    id: str = ""
    at: Moment
    episodes: list[str] = Field(default_factory=list)
    """The episodes that it was learned from: the first, and the latest few."""
    circle: str = ""
    """The circle of the conversation that it quotes. Empty if none was noted, which means the operators' own."""

    @property
    def title(self) -> str:
        return self.title_format.format_map(vars(self))

    def files(self) -> dict[str, str]:
        """Returns the readable files that are written for this record, by their path in the agent's folder."""
        return {}

    def cite(self, episode: str) -> None:
        self.episodes = [*self.episodes[:1], *self.episodes[1:][-8:], episode]


class ProfileLine(ExperienceRecord):
    """A line of the agent's profile, stored as its "self". The source `canon` means a default line."""

    table, letter, noun, title_format = "self", "I", "line of the Self", "{text}"

    section: ProfileSection
    text: str
    source: Literal["canon", "operator", "episode"]
    about: str | None = None
    """The id of the failure that a learned line is about."""


class Failure(ExperienceRecord):
    """A failure that a check saw, stored as "shadow"."""

    table, letter, noun = "shadow", "S", "Shadow entry"

    kind: Literal["run", "evidence", "claim", "refuted"]
    goal: str
    tried: str
    expected: str = ""
    observed: str
    subjects: list[str] = Field(default_factory=list)
    """What failed, in a form that lets a later success at the same thing be recognised."""
    times: int = 1
    worked_through: str | None = None
    """The episode of the verified recovery."""
    summarised: bool = Field(default=False, validation_alias="dreamt", serialization_alias="dreamt")

    @property
    def title(self) -> str:
        return f"{self.goal}: {self.observed}" if self.observed else self.goal


class Success(ExperienceRecord):
    """The steps of a verified success, stored as "light"."""

    table, letter, noun, title_format = "light", "P", "verified path", "{goal}"

    goal: str
    steps: list[str]
    times: int = 1


class Weighted(ExperienceRecord):
    weight: float = Field(1, ge=0, allow_inf_nan=False)
    wins: int = 0
    losses: int = 0
    retired: bool = False


class Lesson(Weighted):
    """A failure, and the steps that then verified."""

    table, letter, noun = "lessons", "L", "lesson"

    goal: str
    tried: str
    observed: str
    fix: list[str]
    failure_ids: _FailureIds
    times: int = 1
    other_goals: list[str] = Field(default_factory=list)
    """The goals of earlier recoveries that taught the same."""

    @property
    def title(self) -> str:
        return f"{self.goal}: {'; '.join(self.fix)}"


class Heuristic(Weighted):
    """A summary of what several failures have in common."""

    table, letter, noun, title_format = "heuristics", "H", "heuristic", "{text}"

    text: str
    keywords: list[str]
    failure_ids: _FailureIds
    by: Literal["rule", "model"]


class Note(ExperienceRecord):
    table, letter, noun, title_format = "notes", "N", "note", "{text}"

    text: str
    kind: Literal["note", "convention"] = "note"
    author: Literal["operator", "agent"]
    source: str
    context: str = ""
    """Keywords of the goal in which it was stated, by which it is found again."""


class Skill(ExperienceRecord):
    """The steps of a recovery that verified."""

    table, letter, noun, title_format = "skills", "K", "skill", "{name}"

    name: str = Field(pattern=r"^[a-z0-9][a-z0-9-]{0,63}$")
    goal: str
    steps: list[str]
    lesson: str
    state: Literal["quarantined", "trusted", "retired"] = "quarantined"
    wins: int = 0
    losses: int = 0

    @property
    def markdown(self) -> str:
        description = json.dumps(f"Steps that verified for: {self.goal}"[:1000], ensure_ascii=False)
        steps = "".join(f"{number}. {step}\n" for number, step in enumerate(self.steps, 1))
        source = f"Learned in {', '.join(self.episodes[:1])}. Adapt names and values to the task in hand."
        return f"---\nname: {self.name}\ndescription: {description}\n---\n\n# {self.name}\n\n{source}\n\n{steps}"

    def files(self) -> dict[str, str]:
        folder = {"trusted": "skills", "quarantined": "quarantine"}.get(self.state)
        return {f"{folder}/{self.name}/SKILL.md": self.markdown} if folder else {}


class LearnedCheck(ExperienceRecord):
    """A check that once failed a run's review, and joins the reviews of related runs."""

    table, letter, noun = "checks", "C", "learned check"

    repository: str
    evidence: Json
    """Its paths are from the top of the repository."""
    goals: list[str] = Field(default_factory=list)
    """The goals of the runs that it caught, the latest first."""
    paths: list[str] = Field(default_factory=list)
    """The files that those runs changed."""
    was_met: bool = True
    """Whether the latest of them got it to pass."""
    times: int = 1

    @property
    def title(self) -> str:
        expected = f', expect "{self.evidence["expect"]}"' if self.evidence.get("expect") else ""
        return f"{self.evidence.get('kind')} {self.evidence.get('value')}{expected}, in {self.repository}"


class AgentTool(ExperienceRecord):
    """A tool or an MCP server that the agent wrote, stored as a "plugin"."""

    table, letter, noun, title_format = "plugins", "T", "plugin", "{name}: {description}"

    name: str = Field(pattern=r"^[a-z][a-z0-9_]{1,39}$")
    kind: Literal["tool", "mcp"]
    description: str
    command: str
    check: str
    sources: dict[str, str] = Field(default_factory=dict)
    """Its files, by name."""
    state: Literal["waiting", "approved", "rejected"] = "waiting"
    request: str | None = None
    """The incident that asks the operator."""
    checked: str = ""
    """The digest of what passed the check and was put to the operator."""

    @property
    def digest(self) -> str:
        content = [self.name, self.kind, self.description, self.command, self.check, self.sources]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def is_usable(self) -> bool:
        return self.state == "approved" and self.checked == self.digest

    @property
    def panel(self) -> str | None:
        """Returns HTML that the agent wrote. Show it only in an isolated frame."""
        return self.sources.get("panel.html") if self.is_usable else None

    def files(self) -> dict[str, str]:
        return {f"plugins/{self.name}/{name}": text for name, text in self.sources.items()}


KINDS: tuple[type[ExperienceRecord], ...] = (
    ProfileLine,
    Failure,
    Success,
    Lesson,
    Heuristic,
    Note,
    Skill,
    AgentTool,
    LearnedCheck,
)
