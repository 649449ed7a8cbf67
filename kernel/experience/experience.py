"""One agent's experience, as every interface reads and changes it."""

from leadline.auditor.ledger.database import Ledger
from leadline.bridges.git.history import Revision
from leadline.kernel.experience.learning import notes, profile
from leadline.kernel.experience.recall.embeddings import Meanings
from leadline.kernel.experience.recall.prompt_recall import Recall
from leadline.kernel.experience.store import graph, undo
from leadline.kernel.experience.store.episodes import Episode, Episodes
from leadline.kernel.experience.store.offers import Offers
from leadline.kernel.experience.store.records import (
    ExperienceRecord,
    Heuristic,
    Lesson,
    Light,
    Note,
    Plugin,
    Shadow,
    Skill,
)
from leadline.kernel.experience.store.store import ExperienceStore


class Experience:
    """Lists come newest first, and reading creates no files. The caller must check that a change is an operator's."""

    def __init__(self, store: ExperienceStore, ledger: Ledger, meanings: Meanings | None = None) -> None:
        self.body, self.ledger = store, ledger
        self.recall, self.offers = Recall(store, meanings), Offers()

    def identity(self) -> profile.Profile:
        return profile.read_profile(self.body)

    def shadow(self, *, worked_through: bool = False) -> list[Shadow]:
        """Lists the open failures, and with `worked_through` also those that the agent has recovered from."""
        return [entry for entry in self.body.all(Shadow)[::-1] if worked_through or not entry.worked_through]

    def light(self) -> list[Light]:
        return self.body.all(Light)[::-1]

    def notes(self) -> list[Note]:
        return self.body.all(Note)[::-1]

    def lessons(self) -> list[Lesson]:
        """Lists all lessons, including retired ones."""
        return self.body.all(Lesson)[::-1]

    def verified_lessons(self) -> list[Lesson]:
        """Lists the lessons that are not retired and have helped at least as often as they have not."""
        return [lesson for lesson in self.lessons() if not lesson.retired and lesson.wins >= lesson.losses]

    def heuristics(self) -> list[Heuristic]:
        return self.body.all(Heuristic)[::-1]

    def skills(self) -> list[Skill]:
        return self.body.all(Skill)[::-1]

    def plugins(self) -> list[Plugin]:
        return self.body.all(Plugin)[::-1]

    def episodes(self, limit: int = 50, skip: int = 0) -> list[Episode]:
        with self.ledger.read() as tx:
            return Episodes(tx).latest(self.body.agent, limit, skip)

    def graph(self, *, around: str | None = None, limit: int = 100) -> graph.Graph:
        return graph.graph(self.body, self.ledger, around=around, limit=limit)

    def history(self, limit: int = 20, skip: int = 0) -> list[Revision]:
        return self.body.history.log(self.body.relative_folder, limit, skip)

    def show(self, step: str) -> tuple[Revision, str]:
        """Returns a step of the history, and its diff."""
        revision = self.body.history.find(step)
        return revision, self.body.history.diff(revision.id)

    def note(self, text: str, source: str) -> Note:
        return notes.add_note(self.body, text, "operator", source)

    def forget(self, name: str) -> list[ExperienceRecord]:
        return undo.forget(self.body, name)

    def revert(self, step: str) -> Revision:
        return undo.revert(self.body, step)

    def restore(self, step: str) -> Revision:
        return undo.restore(self.body, step)
