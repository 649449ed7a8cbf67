"""Plugs experience into the kernel as an adviser, an observer, a source of checks and a keeper of notes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from leadline.bridges.models.base import tokens_in
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.learning import checks as learned_checks
from leadline.kernel.experience.learning import notes
from leadline.kernel.experience.learning.outcomes import learn
from leadline.kernel.experience.recall.embeddings import EmbeddingSearch
from leadline.kernel.experience.recall.prompt_recall import describe_record, ids_in
from leadline.kernel.experience.records import Note, ProfileLine
from leadline.kernel.experience.run_stories import story_of
from leadline.kernel.experience.settings import ExperienceSettings
from leadline.kernel.state.checks import RunCheck
from leadline.kernel.state.extensions import skip_on_error
from leadline.kernel.state.records import Run, Step
from leadline.kernel.state.store import Store

_FAILURE_WIDTH = 400
# With less room than this the model is a small one, and only what bears on its task helps it.
_ROOM_FOR_BUILT_IN_LINES = 600


@dataclass(frozen=True)
class Remembering:
    of: Callable[[str], Experience]
    settings: ExperienceSettings
    meanings_for: Callable[[str], EmbeddingSearch | None] = lambda agent: None
    repository_of: Callable[[Run], str] = learned_checks.repository_of

    def advise(self, run: Run, token_budget: int) -> str:
        experience, budget = self.of(run.agent), min(token_budget, self.settings.recall_tokens)
        shown = {name for advice in run.advice for name in ids_in(advice.text)}
        task = f"{run.goal[:3000]} {run.last_failure[-_FAILURE_WIDTH:]}"
        text = experience.recall.recall(task, budget, leave_out=shown, embeddings=self.meanings_for(run.agent)).text
        if run.last_failure or not budget:
            return text
        return "\n".join(filter(None, (_profile_text(experience, token_budget, tokens_in(text)), text)))

    def observe(self, run: Run, steps: Sequence[Step]) -> None:
        if self.settings.learn:
            experience = self.of(run.agent)
            story = story_of(experience.ledger, run, steps)
            story = replace(story, checks=learned_checks.from_run(run, self.repository_of(run), story.episode))
            if run.status != "answered" or notes.conventions_in(run.goal):
                learn(experience.store, experience.ledger, [story])

    def checks(self, run: Run) -> list[RunCheck]:
        return learned_checks.for_run(self.of(run.agent).store, run, self.repository_of(run))

    def skill_files(self, agent: str) -> list[Path]:
        with skip_on_error("Listing the skills"):
            return self.of(agent).written_skills()
        return []

    def add(self, agent: str, text: str, source: str, run_id: int | None = None) -> None:
        experience = self.of(agent)
        if run_id is None:
            experience.note(text, source)
            return
        with experience.ledger.read() as tx:
            steps = Store(tx).steps(run_id)
        notes.add_note(experience.store, text, "agent", source, seen=(s.result for s in steps if s.kind == "tool"))

    def search(self, agent: str, query: str, limit: int) -> list[str]:
        experience = self.of(agent)
        words = query.casefold().split()
        literal = [note for note in experience.notes() if all(word in note.text.casefold() for word in words)]
        found = {record.id: record for record in (*literal, *experience.recall.search(query))}
        best = list(found.values())[:limit]
        return [describe_record(r) + (f" From {r.source}." if isinstance(r, Note) else "") for r in best]


def _profile_text(experience: Experience, budget: int, spent: int) -> str:
    """Returns the operator's lines of the profile, and the built-in ones if they fit. Learned lines come by recall."""
    profile = experience.profile()
    lines = [line for line in (*profile.compass, *profile.character, *profile.shadow) if line.source != "episode"]
    texts = [_worded(line) for line in lines if line.source == "operator"]
    if budget >= _ROOM_FOR_BUILT_IN_LINES:
        texts += [*profile.constitution, *(_worded(line) for line in lines if line.source == "canon")]
    while texts and spent + tokens_in(joined := f"Who you are: {' '.join(texts)}") >= budget:
        texts.pop()
    return joined if texts else ""


def _worded(line: ProfileLine) -> str:
    """Labels a known fault, which would read as a permission among the aims and traits."""
    return f"Watch for: {line.text}" if line.section == "shadow" else line.text
