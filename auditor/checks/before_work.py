"""Looks at how evidence stood before the work: by the age of what it reads, or by a run at an earlier commit."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from leadline.auditor.checks.base import Environment
from leadline.auditor.checks.clean_copy import execute_at
from leadline.auditor.checks.execution import sandbox_for
from leadline.auditor.checks.scripts import ProjectFolder
from leadline.auditor.records.evidence import Evidence, Origin, Outcome
from leadline.bridges.base.expectation import Presence, presence
from leadline.bridges.git.command import GitError, git
from leadline.bridges.git.repository import Repository
from leadline.bridges.git.trees import CommitTree, WorkingTree
from leadline.bridges.shell import program_of, programs
from leadline.bridges.shell.simple_commands import working_commands
from leadline.bridges.test_command.runners import SOURCE_SUFFIXES
from leadline.bridges.test_source.comparison import weakenings

_READERS = programs.FILE_VIEWERS | programs.SEARCHERS | programs.PASSING_FILTERS | programs.REWRITING_FILTERS
_NEVER_CHANGE = frozenset(("uname", "arch", "nproc", "whoami", "pwd", *programs.PRINTERS))
_RUNS_THE_PROJECT = re.compile(
    r"python[\d.]*|node|ruby|(?:ba|z)?sh|make|npm|pnpm|yarn|cargo|go|git|ruff|mypy|tsc|npx|cd"
)
_LOOKS_ELSEWHERE = re.compile(
    r"://|[\s'\"=(][/~](?!dev/)\w?|\.\./|\$\{?HOME|(?i:\b(?:curl|wget|ssh|systemctl|docker|kubectl|crontab|pgrep|psql|mysql"
    r"|redis|socket|requests|httpx|urllib|imaplib|subprocess|fetch|ls-remote|origin|pip|venv|node_modules)\b)"
)


def last_change(evidence: Evidence, origin: Origin) -> datetime | None:
    """Returns when what it reads last changed, if that is nothing but plain files and installed programs."""
    paths: list[str | None] = [evidence.value] if evidence.kind == "file" else []
    for argv in working_commands(evidence.value) if evidence.kind == "command" else ():
        if (read := _read_by(argv)) is None or tests_absence(evidence):
            return None
        paths += read
    with suppress(OSError):
        files = [origin.resolve(path, evidence.cwd) for path in paths if path]
        # A file that was moved, or copied with its times, has a new ctime.
        times = [max(file.stat().st_mtime, file.stat().st_ctime) for file in files if file.is_file()]
        is_known = len(times) == len(paths) and evidence.kind in ("file", "command")
        return datetime.fromtimestamp(max(times, default=0), UTC) if is_known else None
    return None


def _read_by(argv: Sequence[str]) -> Sequence[str | None] | None:
    name, operands = program_of(argv), programs.operands(argv)
    if _asks_about_a_program(argv):
        return [shutil.which(word) or word for word in (argv[:1] if "--version" in argv else operands)]
    if name == "git" and operands == ["status"]:
        return ()  # It is clean before the work too.
    if name in programs.TESTS:
        return [word for word in operands if word not in ("]", "]]")]
    return programs.input_files(argv) if name in _READERS else () if name in _NEVER_CHANGE else None


def _asks_about_a_program(argv: Sequence[str]) -> bool:
    return program_of(argv) in ("which", "command", "type") or "--version" in argv


def shows_only_installation(evidence: Evidence) -> bool:
    return evidence.kind == "command" and all(map(_asks_about_a_program, working_commands(evidence.value)))


def tests_absence(evidence: Evidence) -> bool:
    return evidence.kind == "command" and bool({"!", "-z"} & set(evidence.value.split()))


def is_unchanged_since(commit: str, path: Path) -> bool:
    with suppress(GitError, OSError):
        committed = git(path.parent, "rev-parse", "--verify", "--quiet", f"{commit}:./{path.name}", timeout=10)
        return committed == git(path.parent, "hash-object", "--no-filters", "--", path.name, timeout=10)
    return False


def passes_at(commit: str, evidence: Evidence, origin: Origin, environment: Environment) -> bool:
    """Runs a command at a commit, unless it looks outside the project, where the work would show all the same."""
    folder = origin.resolve(evidence.cwd)
    scripts = ProjectFolder(folder, Path(origin.workspace), environment.private).scripts_in(evidence.value)
    texts = (evidence.value, *(re.sub(r"^#.*", "", script.text, flags=re.M) for _, script in scripts))
    if any(map(_LOOKS_ELSEWHERE.search, texts)) or not all(map(_is_local, working_commands(evidence.value))):
        return False
    if isinstance(sandbox := sandbox_for(evidence.value, origin, environment), Outcome):
        return False
    with suppress(GitError, OSError), Repository(folder) as repository:
        run = execute_at(commit, repository, evidence, sandbox, origin, environment, ())
        if not isinstance(run, Outcome) and not run.exit_code:
            return presence(evidence.expect or "", run.output) is Presence.WHOLE
    return False


def _is_local(argv: Sequence[str]) -> bool:
    name = program_of(argv)
    is_known = name in _READERS | programs.TESTS | _NEVER_CHANGE or bool(_RUNS_THE_PROJECT.fullmatch(name))
    return is_known or argv[0].startswith("./")


def weakened_since(commit: str, evidence: Evidence, origin: Origin) -> list[str]:
    with suppress(GitError, OSError), Repository(origin.resolve(evidence.repo or evidence.cwd)) as repository:
        return weakenings(CommitTree(repository, commit), WorkingTree(repository, SOURCE_SUFFIXES), evidence.value)
    return []
