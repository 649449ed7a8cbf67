"""Takes back what was learned. History is never rewritten, so each of these changes can itself be taken back."""

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.git.history import Revision
from leadline.kernel.experience.records import (
    KINDS,
    ExperienceRecord,
    Failure,
    Heuristic,
    LearnedCheck,
    Lesson,
    ProfileLine,
    Skill,
    Success,
)
from leadline.kernel.experience.store.record_file import R, records_in
from leadline.kernel.experience.store.store import ExperienceStore, StoreChange


def forget(store: ExperienceStore, name: str) -> list[ExperienceRecord]:
    """Removes a record and the records that were made from it, and returns them all."""
    with store.change() as change:
        gone = _remove(change, record := store.find(name))
        for holder in _holders_of(change, record) if isinstance(record, Lesson) else ():
            gone += _remove(change, holder)
        change.summary += [f"Forget {each.id}" for each in gone]
    return gone


def _remove(change: StoreChange, record: ExperienceRecord) -> list[ExperienceRecord]:
    gone = [record, *_made_from(change, record)]
    for each in gone:
        change[type(each)].remove(each.id)
    return gone


def _holders_of(change: StoreChange, lesson: Lesson) -> list[ExperienceRecord]:
    """Returns the other records that came of a lesson's recoveries, or would hand its steps back to the agent."""
    episodes, fix = set(lesson.episodes), set(lesson.fix)
    ways: list[Success | Skill] = [*change[Success], *change[Skill]]
    return [
        *(way for way in ways if episodes.intersection(way.episodes) or (fix and fix.issubset(way.steps))),
        *(summary for summary in change[Heuristic] if set(lesson.failure_ids).intersection(summary.failure_ids)),
        *(check for check in change[LearnedCheck] if episodes.intersection(check.episodes[:1])),
    ]


def forget_with_lessons(store: ExperienceStore, failure: str) -> None:
    for lesson in store.all(Lesson):
        if lesson.failure_ids == [failure]:
            forget(store, lesson.id)
    forget(store, failure)


def _made_from(change: StoreChange, record: ExperienceRecord) -> list[ExperienceRecord]:
    if isinstance(record, Lesson):
        lines = [line for line in change[ProfileLine] if line.section == "light" and line.about in record.failure_ids]
        return [*(skill for skill in change[Skill] if skill.lesson == record.id), *lines]
    if isinstance(record, Failure):
        lines = [line for line in change[ProfileLine] if line.section == "shadow" and line.about == record.id]
        return [*(heuristic for heuristic in change[Heuristic] if record.id in heuristic.failure_ids), *lines]
    return []


def revert(store: ExperienceStore, name: str) -> Revision:
    """Undoes one step. Each record that it touched becomes what it was before, including weight and counters."""
    undone = store.history.find(name)
    changed = store.history.changed(undone.id)
    with store.change() as change:
        change.summary.append(f"Revert {undone.id[:8]}: {undone.subject}")
        for kind in KINDS:
            if (path := f"{store.relative_folder}/{kind.table}.json") in changed:
                before = records_in(kind, store.history.read(f"{undone.id}^", path))
                _put_back(change, kind, before, records_in(kind, store.history.read(undone.id, path)))
    if not change.commit:
        raise LeadlineError(f"Nothing of step {undone.id[:8]} is left to undo in the experience of {store.agent}.")
    return store.history.find(change.commit)


def _put_back(change: StoreChange, kind: type[R], before: dict[str, R], after: dict[str, R]) -> None:
    for name in before | after:
        if name not in before:
            if record := change[kind].get(name):
                _remove(change, record)
        elif before[name] != after.get(name):
            change.put(before[name])


def restore(store: ExperienceStore, name: str) -> Revision:
    """Resets all of the agent's experience to just after a step. A damaged file stays in the history."""
    target = store.history.find(name)
    with store.locked(), store.writing():
        store.history.restore(target.id, store.relative_folder)
        commit = store.history.commit(f"Restore {target.id[:8]}: {target.subject}", store.clock())
    if not commit:
        raise LeadlineError(f"The experience of {store.agent} is already as it was at step {target.id[:8]}.")
    return store.history.find(commit)
