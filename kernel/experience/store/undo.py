"""Taking back what was learned. History is never rewritten, so each of these can itself be taken back."""

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.git.history import Revision
from leadline.kernel.experience.store.records import KINDS, ExperienceRecord, Heuristic, Lesson, SelfLine, Shadow, Skill
from leadline.kernel.experience.store.shelf import records_in
from leadline.kernel.experience.store.store import ExperienceStore, StoreChange


def forget(body: ExperienceStore, name: str) -> list[ExperienceRecord]:
    """Remove a record and what was made from it. Returns all that went."""
    with body.step() as step:
        record = body.find(name)
        gone = [record, *_made_from(step, record)]
        for each in gone:
            step[type(each)].remove(each.id)
            step.summary.append(f"Forget {each.id}")
    return gone


def forget_with_lessons(body: ExperienceStore, shadow: str) -> None:
    for lesson in body.all(Lesson):
        if lesson.shadow == [shadow]:
            forget(body, lesson.id)
    forget(body, shadow)


def _made_from(step: StoreChange, record: ExperienceRecord) -> list[ExperienceRecord]:
    if isinstance(record, Lesson):
        lines = [line for line in step[SelfLine] if line.section == "light" and line.about in record.shadow]
        return [*(skill for skill in step[Skill] if skill.lesson == record.id), *lines]
    if isinstance(record, Shadow):
        lines = [line for line in step[SelfLine] if line.section == "shadow" and line.about == record.id]
        return [*(heuristic for heuristic in step[Heuristic] if record.id in heuristic.shadow), *lines]
    return []


def revert(body: ExperienceStore, name: str) -> Revision:
    """Undo one step: each record that it touched becomes what it was before, weight and counters too."""
    undone = body.history.find(name)
    changed = body.history.changed(undone.id)
    with body.step() as step:
        step.summary.append(f"Revert {undone.id[:8]}: {undone.subject}")
        for kind in KINDS:
            if (path := f"{body.place}/{kind.shelf}.json") in changed:
                before = records_in(kind, body.history.read(f"{undone.id}^", path))
                _put_back(step, kind, before, records_in(kind, body.history.read(undone.id, path)))
    if not step.commit:
        raise LeadlineError(f"Nothing of step {undone.id[:8]} is left to undo in the experience of {body.agent}.")
    return body.history.find(step.commit)


def _put_back(
    step: StoreChange,
    kind: type[ExperienceRecord],
    before: dict[str, ExperienceRecord],
    after: dict[str, ExperienceRecord],
) -> None:
    for name in before | after:
        if name not in before:
            if record := step[kind].get(name):
                for each in (record, *_made_from(step, record)):
                    step[type(each)].remove(each.id)
        elif before[name] != after.get(name):
            step.put(before[name])


def restore(body: ExperienceStore, name: str) -> Revision:
    """Make all of the agent's experience what it was just after a step. A damaged file stays in the history."""
    target = body.history.find(name)
    with body.locked(), body.changing():
        body.history.restore(target.id, body.place)
        commit = body.history.commit(f"Restore {target.id[:8]}: {target.subject}", body.clock())
    if not commit:
        raise LeadlineError(f"The experience of {body.agent} is already as it was at step {target.id[:8]}.")
    return body.history.find(commit)
