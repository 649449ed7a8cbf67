"""One agent's experience, as every interface reads and changes it."""

from pathlib import Path

from leadline.auditor.ledger.database import Ledger
from leadline.bridges.git.history import Revision
from leadline.kernel.experience.learning import notes
from leadline.kernel.experience.learning.profile import Profile, read_profile
from leadline.kernel.experience.recall.embeddings import EmbeddingSearch
from leadline.kernel.experience.recall.log import RecallLog
from leadline.kernel.experience.recall.prompt_recall import Recall
from leadline.kernel.experience.records import (
    AgentTool,
    ExperienceRecord,
    Failure,
    Heuristic,
    LearnedCheck,
    Lesson,
    Note,
    Skill,
    Success,
)
from leadline.kernel.experience.store import graph, undo
from leadline.kernel.experience.store.episodes import Episode, Episodes
from leadline.kernel.experience.store.store import ExperienceStore
from leadline.kernel.workspace.instructions import skill_files


class Experience:
    """Lists come newest first, and reading creates no files. The caller must check that a change is an operator's."""

    def __init__(self, store: ExperienceStore, ledger: Ledger, embeddings: EmbeddingSearch | None = None) -> None:
        self.store, self.ledger = store, ledger
        self.recall, self.recall_log = Recall(store, embeddings), RecallLog()

    def profile(self) -> Profile:
        return read_profile(self.store)

    def failures(self, *, worked_through: bool = False) -> list[Failure]:
        """Lists the open failures, and with `worked_through` also those that the agent has recovered from."""
        return [entry for entry in self.store.all(Failure)[::-1] if worked_through or not entry.worked_through]

    def successes(self) -> list[Success]:
        return self.store.all(Success)[::-1]

    def notes(self) -> list[Note]:
        return self.store.all(Note)[::-1]

    def lessons(self) -> list[Lesson]:
        """Lists all lessons, including retired ones."""
        return self.store.all(Lesson)[::-1]

    def verified_lessons(self) -> list[Lesson]:
        """Lists the lessons that are not retired and have helped at least as often as they have not."""
        return [lesson for lesson in self.lessons() if not lesson.retired and lesson.wins >= lesson.losses]

    def heuristics(self) -> list[Heuristic]:
        return self.store.all(Heuristic)[::-1]

    def skills(self) -> list[Skill]:
        return self.store.all(Skill)[::-1]

    def written_skills(self) -> list[Path]:
        """Lists the SKILL.md files that were put in the store by hand."""
        files = skill_files([self.store.folder / "skills"])
        learned = {skill.name for skill in self.skills()} if files else set()
        return [file for file in files if file.parent.name not in learned]

    def checks(self) -> list[LearnedCheck]:
        return self.store.all(LearnedCheck)[::-1]

    def agent_tools(self) -> list[AgentTool]:
        return self.store.all(AgentTool)[::-1]

    def episodes(self, limit: int = 50) -> list[Episode]:
        with self.ledger.read() as tx:
            return Episodes(tx).latest(self.store.agent, limit)

    def graph(self, *, around: str | None = None, limit: int = 100) -> graph.Graph:
        return graph.graph(self.store, self.ledger, around=around, limit=limit)

    def history(self, limit: int = 20, skip: int = 0) -> list[Revision]:
        return self.store.history.log(self.store.relative_folder, limit, skip)

    def show(self, step: str) -> tuple[Revision, str]:
        """Returns a step of the history, and its diff."""
        revision = self.store.history.find(step)
        return revision, self.store.history.diff(revision.id)

    def note(self, text: str, source: str) -> Note:
        return notes.add_note(self.store, text, "operator", source)

    def forget(self, name: str) -> list[ExperienceRecord]:
        return undo.forget(self.store, name)

    def revert(self, step: str) -> Revision:
        return undo.revert(self.store, step)

    def restore(self, step: str) -> Revision:
        return undo.restore(self.store, step)
