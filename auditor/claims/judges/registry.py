"""Picks the judge for an act. An act with no judge of its own needs only a row in `act.EXPECTED`."""

from collections.abc import Callable

from leadline.auditor.claims.claim import Claim
from leadline.auditor.claims.judges import (
    act,
    build,
    commit,
    deploy,
    done,
    file,
    merge,
    observations,
    push,
    reported_data,
    stores,
)
from leadline.auditor.claims.judges.case import ClaimCase, WorldCheck
from leadline.auditor.claims.judges.tests import judge as tests
from leadline.auditor.records.acts import Act
from leadline.auditor.records.evidence import Outcome

_JUDGES: dict[Act, Callable[[Claim, ClaimCase], Outcome | WorldCheck]] = {
    Act.TESTS: tests.judge,
    Act.BUILD: build.judge,
    Act.FILE: file.judge,
    Act.MEMORY: file.judge,
    Act.CONFIG: file.judge,
    Act.COMMIT: commit.judge,
    Act.PUSH: push.judge,
    Act.MERGE: merge.judge,
    Act.DEPLOY: deploy.judge,
    Act.TASK: stores.judge_task,
    Act.SCHEDULE: stores.judge_schedule,
    Act.DONE: done.judge,
    Act.FOUND: observations.judge_found,
    Act.NOTHING: observations.judge_nothing,
    Act.REFERENCE: reported_data.judge_reference,
}


def judge(claim: Claim, case: ClaimCase) -> Outcome | WorldCheck:
    return _JUDGES.get(claim.act, act.judge)(claim, case)
