"""Words the project's AGENTS.md files and hand-written skills for the prompt."""

from collections.abc import Iterable
from pathlib import Path

from leadline.bridges.base.private_paths import real
from leadline.bridges.base.terms import terms
from leadline.bridges.base.text import one_line
from leadline.kernel.loop.active_run import ActiveRun
from leadline.kernel.state.records import Step
from leadline.kernel.workspace import instructions
from leadline.kernel.workspace.instructions import WrittenSkill

_MOST_CHARACTERS = 32 * 1024
_FITTING_WORDS, _FITTING_SHARE = 2, 0.5


def for_opening(active: ActiveRun) -> str:
    """Reads the source folder, since a worktree lacks what is not committed."""
    folders = [active.home, *instructions.folders_down_to(Path(active.run.source))]
    return "\n".join(filter(None, (_rules(active, folders), _skills(active))))


def for_call(active: ActiveRun, step: Step) -> str:
    """Returns the rules of a folder inside the workspace, the first time that a file in it is touched."""
    path, top = step.arguments.get("path"), active.workspace.cwd
    if step.tool not in ("read", "write", "edit") or not isinstance(path, str) or "\0" in path:
        return ""
    above = real(top / path).parents[::-1]
    return _rules(active, (folder for folder in above if top in folder.parents))


def _rules(active: ActiveRun, folders: Iterable[Path]) -> str:
    run, sections = active.run, list[str]()
    files = [file for file in map(instructions.rules_in, folders) if file and str(file) not in run.rules_read]
    room = min(_MOST_CHARACTERS, active.context_tokens)  # A quarter of the prompt.
    # The nearest file comes last and matters most, so it gets its room first.
    for file in reversed(files):
        run.rules_read.append(str(file))
        if not (text := _read(active, file)):
            continue
        if len(text) > room:
            run.remark(f"The model was shown only the first {room:,} characters of {file}.")
            text = f"{text[:room]}\n[The rest is in {file}]"
        room = max(0, room - len(text))
        whose = "The operator's rules" if file.parent == active.home else f"Rules from {_shown(active, file)}"
        sections.insert(0, f"{whose}, which you must follow:\n{text}\n[End of the rules]")
    return "\n".join(sections)


def _skills(active: ActiveRun) -> str:
    """Lists the skills, and gives the one that plainly fits the task whole: a weak model would not go and read it."""
    found: dict[str, WrittenSkill] = {}
    for file in active.skill_files[: instructions.MOST_SKILLS]:
        if text := _read(active, file):
            found.setdefault((skill := instructions.parse_skill(file, text)).name, skill)
    asked = set(terms(active.run.goal))
    offered = (skill for skill in found.values() if not skill.is_manual or skill.name in active.run.goal)
    skills = sorted(offered, key=lambda skill: -_fit(skill, asked))
    lines, room = list[str](), active.context_tokens // 2
    if skills and _fit(best := skills[0], asked) >= 1 and len(best.body) <= room:
        lines += [f"The skill {best.name} fits this task: {best.description} ({best.file})", best.body, "[End of it]"]
        skills = skills[1:]
    if skills and active.mode != "small":
        width = max(80, room // len(skills))
        lines.append("Skills. If one fits the task, read its file and follow it:")
        lines += [f"- {skill.name}: {one_line(skill.description, width)} ({skill.file})" for skill in skills]
    return "\n".join(lines)


def _fit(skill: WrittenSkill, asked: set[str]) -> float:
    """Returns 1 or more if the task has the skill's name, or is mostly in the words of its description."""
    name, described = set(terms(skill.name)), asked & set(terms(f"{skill.name} {skill.description}"))
    needed = max(_FITTING_WORDS, _FITTING_SHARE * len(asked))
    return bool(name and name <= asked) + len(described) / needed


def _read(active: ActiveRun, file: Path) -> str:
    is_operators = file.is_relative_to(active.home)
    try:
        private = None if is_operators else active.workspace.environment.private
        return instructions.read_text(file, private, Path(active.run.source))
    except OSError as error:
        active.run.remark(f"{file} was not loaded: {error.strerror or error}.")
        return ""


def _shown(active: ActiveRun, file: Path) -> Path:
    top = next((Path(top) for top in (active.run.workspace, active.run.source) if file.is_relative_to(top)), None)
    return file.relative_to(top) if top else file
