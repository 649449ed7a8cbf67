"""The kinds of claim. A new one is one module, one row, and a `[claims.NAME]` table in each file of phrases."""

from collections.abc import Callable

from leadline.auditor.claims.case import Case, Look
from leadline.auditor.claims.kinds import build, commit, deploy, file, goal, merge, message, push, schedule, task, tests
from leadline.auditor.claims.reading import Claim
from leadline.auditor.evidence import Outcome

KINDS: dict[str, Callable[[Claim, Case], Outcome | Look]] = {
    "tests": tests.judge,
    "build": build.judge,
    "file": file.judge,
    "commit": commit.judge,
    "push": push.judge,
    "merge": merge.judge,
    "deploy": deploy.judge,
    "task": task.judge,
    "goal": goal.judge,
    "message": message.judge,
    "schedule": schedule.judge,
}
