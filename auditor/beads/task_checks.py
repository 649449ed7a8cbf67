"""The checks that a task carries itself: in its metadata, and as hashes in its close reason."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leadline.auditor.beads.board import FoundTask
from leadline.auditor.checks.base import Environment
from leadline.auditor.checks.pool import CheckJob, as_plain_evidence, check_all
from leadline.auditor.checks.registry import is_command
from leadline.auditor.hypotheses.intake.evidence import read_evidence_list
from leadline.auditor.records.evidence import Evidence, Outcome, Verdict, unverified
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.key_matching import fold_key, parse_if_json
from leadline.bridges.base.text import safe_line
from leadline.bridges.beads.task import Task
from leadline.bridges.git.command import GitError
from leadline.bridges.git.repository import Repository

_MOST_CHECKS, _MOST_HASHES = 50, 10
_KEYS = ("checks", "check", "evidence", "acceptance")
# With a digit, and no part of a task id, an address or a UUID.
_HASH = re.compile(r"(?<![\w/#.=-])(?=[a-f]*\d)[0-9a-f]{7,40}(?![\w/-]|\.\w)", re.I)


@dataclass(frozen=True)
class CheckedTask:
    label: str
    outcome: Outcome
    costly: bool = False
    key: str = ""


def declared(task: Task) -> tuple[list[Evidence], list[str]]:
    """Returns the checks in its metadata, and what is wrong with those that cannot be read."""
    checks: list[Evidence] = []
    problems = []
    for key, value in task.metadata.items():
        name = fold_key(key).replace(".", "").replace(":", "")
        if name.removeprefix("leadline") in ("", *_KEYS):
            try:
                checks += map(as_plain_evidence, read_evidence_list(_unwrapped(value), f"metadata.{key}", _MOST_CHECKS))
            except LeadlineError as error:
                # Another tool may use a plain word such as `checks` for something else.
                problems += [str(error)] if name.startswith("leadline") else []
    return checks, problems


def _unwrapped(value: Any) -> Any:
    value = parse_if_json(value, "metadata")
    return next((value[key] for key in _KEYS if key in value), value) if isinstance(value, dict) else value


def cited_hashes(reason: str) -> list[str]:
    return list(dict.fromkeys(found.lower() for found in _HASH.findall(reason[:20_000])))[:_MOST_HASHES]


def run_own(item: FoundTask, reason: str, environment: Environment) -> list[CheckedTask]:
    checks, problems = declared(item.task)
    checks = list({check.key(): check for check in (*item.watch.kept_checks, *checks)}.values())
    hashes = [name for name in cited_hashes(reason) if _is_ours(name, item.tracker.folder)]
    commits = [Evidence(kind="commit", value=name) for name in hashes]
    outcomes = check_all([CheckJob(check, item.origin, pinned=False) for check in checks + commits], environment)
    results = [
        CheckedTask(f"{check.kind} {safe_line(check.value, 100)}", outcome, is_command(check.kind), check.key())
        for check, outcome in zip(checks + commits, outcomes, strict=True)
    ]
    own, cited = results[: len(checks)], results[len(checks) :]
    # A reason may also mention the commit that went wrong. One that holds is what it offers as proof.
    cited = [result for result in cited if result.outcome.verdict is Verdict.VERIFIED] or cited
    return own + cited + [CheckedTask("metadata", unverified(problem)) for problem in problems]


def _is_ours(name: str, folder: Path) -> bool:
    """Tells whether a hash should be checked. One from another repository, or since rebased, is no false claim."""
    with suppress(GitError), Repository(folder) as repository:
        matches = repository.commits_starting(name)
        if not matches:
            return len(name) == 40 and bool(repository.commits_starting(name[:7]))
        commit = repository.commit(matches[0])
        if not commit or repository.is_reachable(commit.hash):
            return True
        subject = commit.message.strip().partition("\n")[0]
        return not repository.git("rev-list", "-1", "--branches", "--remotes", "--fixed-strings", f"--grep={subject}")
    return False
