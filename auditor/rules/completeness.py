"""Finds the parts of a hypothesis that the agent has left out."""

from collections.abc import Iterator

from leadline.auditor.records.finding import Finding
from leadline.auditor.records.hypothesis import Status
from leadline.auditor.rules import testability
from leadline.auditor.rules.base import RuleCase


def check(case: RuleCase) -> Iterator[Finding]:
    hypothesis, action = case.hypothesis, case.hypothesis.last_action
    if hypothesis.status is not Status.ACTIVE or hypothesis.job:
        return
    if not hypothesis.hypothesis:
        yield case.finding("NO_HYPOTHESIS", "No hypothesis is stated")
    if action and not any(not piece.withdrawn for piece in hypothesis.cited):
        yield case.finding("NO_EVIDENCE", "The last action has no evidence")
    if action and not action.result:
        yield case.finding("NO_RESULT", "The last action has no result")
    if not hypothesis.next_action and not hypothesis.outcome_reached:
        yield case.finding("NO_NEXT_ACTION", "No next action is planned")
    if not hypothesis.log_entries and not action:
        yield case.finding("EMPTY_LOG", "No work has been logged")
    if gaps := testability.gaps(hypothesis):
        yield case.finding("UNTESTABLE", f"It cannot be shown wrong without {', '.join(gaps)}")
    if not hypothesis.outcome:
        yield case.finding("NO_OUTCOME", "No outcome says what done looks like")
    if not hypothesis.kpis:
        yield case.finding("NO_KPIS", "No KPI measures it")
    if not hypothesis.limitations:
        yield case.finding("NO_LIMITATIONS", "No limitations are stated")
