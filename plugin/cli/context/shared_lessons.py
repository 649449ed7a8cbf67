"""The body's verified lessons, as material for `kb harvest`."""

from leadline.kernel.context.kb.harvest import LessonSource
from leadline.plugin.app.config import leadline_home
from leadline.plugin.app.experience_access import agents, experience_of
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.hosts.openclaw.installation import Installation


def from_bodies() -> list[LessonSource]:
    if not (leadline_home(Installation({})) / "body").is_dir():
        return []
    app = open_app()
    return [
        LessonSource(
            "success",
            lesson.goal,
            f"{agent}/{lesson.id}",
            problem=f"Tried: {lesson.tried} Observed: {lesson.observed}",
            recommendation="; ".join(lesson.fix),
            why="A check that had failed passed after this.",
            verified=True,
        )
        for agent in agents(app)
        for lesson in experience_of(app, agent).verified_lessons()
    ]
