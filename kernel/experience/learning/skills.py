"""Makes a skill of a verified recovery. A skill is quarantined, and so not recalled, until its steps verify again."""

import os

from leadline.auditor.records.evidence import Verdict
from leadline.kernel.experience.records import Lesson, Skill
from leadline.kernel.experience.store.episodes import Episode
from leadline.kernel.experience.store.likeness import keywords, likeness, topic
from leadline.kernel.experience.store.store import StoreChange

_RELATED_GOAL, _SAME_STEPS, _LOSSES_OVER_WINS = 0.25, 0.6, 2


def add_skill(change: StoreChange, lesson: Lesson, episode: Episode, steps: list[str]) -> None:
    if not steps or any(_was_followed(skill, lesson.goal, steps) for skill in change[Skill]):
        return
    words = [word[:12] for word in keywords(lesson.goal) if word.isascii()]
    name = "-".join(words[:4]) or "recovery"
    if any(skill.name == name for skill in change[Skill]) or (change.folder / "skills" / name).exists():
        name = f"{name}-{os.urandom(3).hex()}"
    skill = Skill(at=episode.at, episodes=[episode.id], name=name, goal=lesson.goal, steps=steps, lesson=lesson.id)
    change.put(skill, "Quarantine the skill")


def count_use(change: StoreChange, episode: Episode, goal: str, steps: list[str]) -> None:
    for skill in change[Skill]:
        if skill.state == "retired" or episode.id in skill.episodes or not _was_followed(skill, goal, steps):
            continue
        if episode.verdict is Verdict.VERIFIED:
            verb = "Trust the skill" if skill.state == "quarantined" else "Reuse the skill"
            skill.wins, skill.state = skill.wins + 1, "trusted"
            skill.cite(episode.id)
        else:
            skill.losses += 1
            skill.state = "retired" if skill.losses - skill.wins >= _LOSSES_OVER_WINS else "quarantined"
            verb = "Retire the skill" if skill.state == "retired" else "Quarantine the skill"
        change.put(skill, verb)


def retire_with(change: StoreChange, lesson: str) -> None:
    for skill in change[Skill]:
        if skill.lesson == lesson and skill.state != "retired":
            skill.state = "retired"
            change.put(skill, "Retire the skill")


def _was_followed(skill: Skill, goal: str, steps: list[str]) -> bool:
    """Tells whether the agent took the skill's steps for a like goal, whether or not it was shown the skill."""
    if likeness(skill.goal, goal) < _RELATED_GOAL:
        return False
    needed, done = topic(" ".join(skill.steps)), topic(" ".join(steps))
    return len(needed & done) >= _SAME_STEPS * len(needed) if needed else skill.steps == steps
