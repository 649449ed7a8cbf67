"""One agent's experience, as every way in reads and changes it."""

from leadline.auditor.ledger.database import Ledger
from leadline.bridges.git.history import Revision
from leadline.kernel.experience import graph, identity, notes, undoing
from leadline.kernel.experience.body import Body
from leadline.kernel.experience.episodes import Episode, Episodes
from leadline.kernel.experience.meaning import Meanings
from leadline.kernel.experience.offers import Offers
from leadline.kernel.experience.recall import Recall
from leadline.kernel.experience.records import Heuristic, Lesson, Light, Note, Plugin, Record, Shadow, Skill


class Experience:
    """Lists are newest first. Reading creates nothing. The caller makes sure that an operator asks for a change."""

    def __init__(self, body: Body, ledger: Ledger, meanings: Meanings | None = None) -> None:
        self.body, self.ledger = body, ledger
        self.recall, self.offers = Recall(body, meanings), Offers()

    def identity(self) -> identity.Self:
        return identity.read_self(self.body)

    def shadow(self, *, worked_through: bool = False) -> list[Shadow]:
        """The open entries, and with `worked_through` the others too."""
        return [entry for entry in self.body.all(Shadow)[::-1] if worked_through or not entry.worked_through]

    def light(self) -> list[Light]:
        return self.body.all(Light)[::-1]

    def notes(self) -> list[Note]:
        return self.body.all(Note)[::-1]

    def lessons(self) -> list[Lesson]:
        """The retired ones too."""
        return self.body.all(Lesson)[::-1]

    def verified_lessons(self) -> list[Lesson]:
        """Those that came from a verified recovery and have done no more harm than good since."""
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
        return self.body.history.log(self.body.place, limit, skip)

    def show(self, step: str) -> tuple[Revision, str]:
        """A step and its diff."""
        revision = self.body.history.find(step)
        return revision, self.body.history.diff(revision.id)

    def note(self, text: str, source: str) -> Note:
        return notes.add_note(self.body, text, "operator", source)

    def forget(self, name: str) -> list[Record]:
        return undoing.forget(self.body, name)

    def revert(self, step: str) -> Revision:
        return undoing.revert(self.body, step)

    def restore(self, step: str) -> Revision:
        return undoing.restore(self.body, step)
