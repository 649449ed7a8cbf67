"""Makes a lesson of a recovery, or adds the recovery to a lesson that says the same."""

from collections.abc import Sequence

from leadline.kernel.experience.records import Failure, Lesson
from leadline.kernel.experience.store.episodes import Episode
from leadline.kernel.experience.store.likeness import is_same, topic
from leadline.kernel.experience.store.store import StoreChange

_ALIKE, _MOST_GOALS, _MOST_FAILURES = 0.6, 8, 20


def store_lesson(change: StoreChange, recovered: Sequence[Failure], fix: list[str], episode: Episode) -> Lesson:
    last = recovered[-1]
    new = Lesson(
        at=episode.at,
        goal=last.goal,
        tried=last.tried,
        observed=last.observed,
        fix=fix,
        failure_ids=[],
        circle=last.circle,
    )
    lesson = next((known for known in change[Lesson] if says_the_same(known, new)), new)
    if lesson is not new:
        goals = (goal for goal in (lesson.goal, *lesson.other_goals) if not is_same(goal, new.goal))
        lesson.other_goals, lesson.times = list(goals)[:_MOST_GOALS], lesson.times + 1
        lesson.at, lesson.goal, lesson.tried, lesson.observed, lesson.fix = (
            new.at,
            new.goal,
            new.tried,
            new.observed,
            fix,
        )
    lesson.failure_ids = [*lesson.failure_ids, *(entry.id for entry in recovered)][-_MOST_FAILURES:]
    lesson.cite(episode.id)
    return change.put(lesson, "Learn")


def says_the_same(one: Lesson, other: Lesson) -> bool:
    """Returns whether the failures are alike and the fixes are too, apart from the words that only their goals set."""
    if one.circle != other.circle:
        return False
    if one.fix == other.fix and is_same(one.goal, other.goal):
        return True
    particular = topic(one.goal) ^ topic(other.goal)

    def are_alike(ours: str, theirs: str) -> bool:
        left, right = topic(ours) - particular, topic(theirs) - particular
        return len(left & right) >= _ALIKE * len(left | right)

    same_failure = are_alike(f"{one.tried} {one.observed}", f"{other.tried} {other.observed}")
    return not one.retired and same_failure and are_alike(" ".join(one.fix), " ".join(other.fix))
