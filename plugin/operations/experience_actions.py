"""An operator's changes to what an agent has learned. Each is announced, since an agent may share the shell."""

from leadline.auditor.decisions import Decisions
from leadline.bridges.base.text import counted, one_line
from leadline.bridges.git.history import Revision
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.records import ExperienceRecord


def forget(decisions: Decisions, experience: Experience, name: str) -> str:
    first, *rest = experience.forget(name)
    also = f" and {counted(len(rest), 'record')} made from it" if rest else ""
    return decisions.announce(f"Forgot the {first.noun} {first.id}{also}")


def revert(decisions: Decisions, experience: Experience, step: str, *, to: bool) -> tuple[Revision, str]:
    """Undoes one step or, with `to`, all steps after it."""
    made = experience.restore(step) if to else experience.revert(step)
    undone = f"every step after {step[:8]}" if to else f'the step "{one_line(experience.show(step)[0].subject, 80)}"'
    return made, decisions.announce(f"Undid {undone} in the experience of {experience.store.agent}")


def announce_added(decisions: Decisions, experience: Experience, added: ExperienceRecord) -> str:
    title = one_line(added.title, 200)
    return decisions.announce(f'Told {experience.store.agent} to remember "{title}" ({added.id})')


def announce_skill(decisions: Decisions, experience: Experience, name: str) -> str:
    return decisions.announce(f"Gave {experience.store.agent} the skill {name}")
