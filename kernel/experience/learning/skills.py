"""Skills: pinned after a verified recovery, and never offered until the same steps have verified again."""

import os

from leadline.auditor.records.evidence import Verdict
from leadline.kernel.experience.store.episodes import Episode
from leadline.kernel.experience.store.likeness import keywords, likeness, topic
from leadline.kernel.experience.store.records import Lesson, Skill
from leadline.kernel.experience.store.store import StoreChange

_RELATED_GOAL, _SAME_STEPS, _LOSSES_OVER_WINS = 0.25, 0.6, 2


def pin(step: StoreChange, lesson: Lesson, episode: Episode, steps: list[str]) -> None:
    if not steps or any(_was_followed(skill, lesson.goal, steps) for skill in step[Skill]):
        return
    words = [word[:12] for word in keywords(lesson.goal) if word.isascii()]
    name = "-".join(words[:4]) or "recovery"
    if any(skill.name == name for skill in step[Skill]):
        name = f"{name}-{os.urandom(3).hex()}"
    skill = Skill(at=episode.at, episodes=[episode.id], name=name, goal=lesson.goal, steps=steps, lesson=lesson.id)
    step.put(skill, "Quarantine the skill")


def count_use(step: StoreChange, episode: Episode, goal: str, steps: list[str]) -> None:
    for skill in step[Skill]:
        if skill.state == "retired" or episode.id in skill.episodes or not _was_followed(skill, goal, steps):
            continue
        if episode.verdict is Verdict.VERIFIED:
            what = "Trust the skill" if skill.state == "quarantined" else "Reuse the skill"
            skill.wins, skill.state = skill.wins + 1, "trusted"
            skill.cite(episode.id)
        else:
            skill.losses += 1
            skill.state = "retired" if skill.losses - skill.wins >= _LOSSES_OVER_WINS else "quarantined"
            what = "Retire the skill" if skill.state == "retired" else "Quarantine the skill"
        step.put(skill, what)


def retire_with(step: StoreChange, lesson: str) -> None:
    for skill in step[Skill]:
        if skill.lesson == lesson and skill.state != "retired":
            skill.state = "retired"
            step.put(skill, "Retire the skill")


def _was_followed(skill: Skill, goal: str, steps: list[str]) -> bool:
    """Judged by what the agent did, not by what it was shown."""
    if likeness(skill.goal, goal) < _RELATED_GOAL:
        return False
    needed, done = topic(" ".join(skill.steps)), topic(" ".join(steps))
    return len(needed & done) >= _SAME_STEPS * len(needed) if needed else skill.steps == steps
