"""The audit rules. A new one is one module and one row."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.incident import Incident, IncidentState
from leadline.auditor.records.settings import Settings
from leadline.auditor.rules import completeness, evidence, progress
from leadline.auditor.rules.base import Rule, RuleCase

RULES: tuple[Rule, ...] = (evidence.check, progress.check, completeness.check)


def apply_rules(hypothesis: Hypothesis, settings: Settings, now: datetime) -> list[Finding]:
    if hypothesis.archived:
        return []
    case = RuleCase(hypothesis, settings, now)
    return as_configured((finding for rule in RULES for finding in rule(case)), settings)


def as_configured(findings: Iterable[Finding], settings: Settings) -> list[Finding]:
    if not (levels := settings.audit.severities):
        return list(findings)
    kept = (finding for finding in findings if levels.get(finding.code) != "off")
    return [replace(f, severity=Severity(levels[f.code])) if f.code in levels else f for f in kept]


def with_incidents(findings: list[Finding], incidents: Iterable[Incident]) -> list[Finding]:
    """Drops the findings that an operator closed, adds those of standalone incidents, and sorts worst first."""
    dismissed, happened = set(), []
    for incident in incidents:
        if incident.state is IncidentState.DISMISSED:
            dismissed.add(incident.finding.key)
        elif incident.standalone:
            happened.append(incident.finding)
    kept = [finding for finding in findings if finding.key not in dismissed] if dismissed else findings
    return sorted(kept + happened, key=lambda finding: finding.order)
