"""Finds the AGENTS.md files and the skills that people wrote for agents."""

import contextlib
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from leadline.bridges.base.files import decode
from leadline.bridges.base.private_paths import PrivatePaths, real
from leadline.bridges.base.text import one_line, plain

MOST_SKILLS, LARGEST_FILE = 100, 256 * 1024
_RULE_FILES = ("agents.override.md", "agents.md", "claude.md")
_SKILL_FOLDERS = (".agents/skills", ".claude/skills", ".codex/skills", "skills")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|\Z)", re.S)


@dataclass(frozen=True)
class WrittenSkill:
    name: str
    description: str
    file: Path
    body: str
    is_manual: bool = False
    """Its author wants it used only when a person names it."""


def folders_down_to(folder: Path) -> list[Path]:
    """Returns the folders from the top of the repository down to this one, or this one alone if it is in none."""
    above = [folder, *folder.parents]
    # A repository of dotfiles does not make the whole home one project.
    top = next((at for at, up in enumerate(above) if os.path.lexists(up / ".git") and up != Path.home()), 0)
    return above[top::-1]


def rules_in(folder: Path) -> Path | None:
    return _named(folder, _RULE_FILES)


def skill_in(folder: Path) -> Path | None:
    return _named(folder, ("skill.md",))


def skill_folders(folder: Path) -> list[Path]:
    """Returns where a project and its user keep skills, the nearest first."""
    own = [up / name for up in reversed(folders_down_to(folder)) for name in _SKILL_FOLDERS]
    return [*own, Path.home() / _SKILL_FOLDERS[0]]


def skill_files(folders: Iterable[Path]) -> list[Path]:
    found: list[Path] = []
    for folder in folders:
        with contextlib.suppress(OSError):
            for entry in sorted(folder.iterdir()):
                found += filter(None, [skill_in(entry)] if skill_in(entry) else map(skill_in, sorted(entry.glob("*/"))))
    return found


def read_text(path: Path, private: PrivatePaths | None = None, workspace: Path = Path()) -> str:
    """Raises OSError with a short cause. With `private`, it refuses a link that leads to a private file."""
    if private and private.hides(path, workspace):
        raise OSError("it leads to a private file")
    if path.stat().st_size > LARGEST_FILE:
        raise OSError(f"it is larger than {LARGEST_FILE // 1024} KiB")
    return plain(decode(path.read_bytes())).strip()


def parse_skill(file: Path, text: str) -> WrittenSkill:
    """Reads the two fields as text, since skills in the wild are often not valid YAML. Both have a default."""
    head = _FRONT_MATTER.match(text)
    fields, body = (head[1] or "", text[head.end() :].strip()) if head else ("", text)

    def field(name: str) -> str:
        found = re.search(rf"^{name}[ \t]*:[ \t]*(?:[>|][-+]?(?=\s))?(.*(?:\n[ \t].*|\n$)*)", fields, re.M | re.I)
        return " ".join(found[1].split()).strip("\"'") if found else ""

    description = field("description") or " ".join(line.lstrip("# ") for line in body.splitlines()[:3])
    name, is_manual = field("name") or file.parent.name, field("disable-model-invocation").lower() == "true"
    return WrittenSkill(one_line(name, 64), one_line(description, 1024), real(file), body, is_manual)


def _named(folder: Path, names: Sequence[str]) -> Path | None:
    """Returns the first of these files that the folder has, in any case of letters."""
    with contextlib.suppress(OSError):
        present = {path.name.lower(): path for path in sorted(folder.iterdir(), reverse=True)}
        return next((present[name] for name in names if name in present and present[name].is_file()), None)
    return None
