"""Copies a hand-written skill's folder into an agent's store."""

import itertools
import re
import shutil
from pathlib import Path

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.file_search import walk
from leadline.bridges.base.files import decode
from leadline.bridges.base.private_paths import PrivatePaths, real
from leadline.bridges.base.secrets import mask
from leadline.kernel.experience.records import Skill
from leadline.kernel.experience.store.store import ExperienceStore
from leadline.kernel.workspace import instructions

_MOST_FILES, _MOST_BYTES = 200, 10 * 1024 * 1024


def add(store: ExperienceStore, given: Path, private: PrivatePaths) -> str:
    """Replaces any earlier copy, and returns the skill's name. Links are not copied."""
    folder = real(given.parent if given.name.lower() == "skill.md" else given)
    if not (main := instructions.skill_in(folder)):
        raise LeadlineError(f"{given} is not a skill: give a folder that holds a SKILL.md.")
    name = re.sub(r"[^\w-]+", "-", folder.name).strip("-").lower()[:64] or "skill"
    if any(skill.name == name for skill in store.all(Skill)):
        raise LeadlineError(f"The agent has learned a skill called {name}. Forget that one, or rename the folder.")
    found = itertools.islice(walk(folder, private, folder), 10 * _MOST_FILES)
    files = [Path(entry.path) for entry in found if entry.is_file(follow_symlinks=False)]
    with store.locked():
        if main not in files or len(files) > _MOST_FILES or sum(file.stat().st_size for file in files) > _MOST_BYTES:
            raise LeadlineError(f"A skill is up to {_MOST_FILES} files of 10 MiB in all, and its SKILL.md is no link.")
        if held := next((file for file in files if mask(text := decode(file.read_bytes())) != text), None):
            raise LeadlineError(f"{held} holds what looks like a secret, and the store's history would keep it.")
        if (target := store.folder / "skills" / name) == folder:
            return name
        with store.writing():
            shutil.rmtree(target, ignore_errors=True)
            for file in files:
                (copy := target / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
            store.history.commit(f"Add the skill {name}", store.clock())
    return name
