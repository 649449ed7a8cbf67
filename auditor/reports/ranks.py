"""Ranks hypotheses, worst first, by the last audit and what was recorded since. It runs no check."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime

from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.ranks import Rank
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.incident import Incident
from leadline.auditor.records.settings import Settings
from leadline.auditor.rules.registry import apply_rules, with_incidents

log = logging.getLogger(__name__)

# The hundreds of a rank say how a hypothesis stands; the rest orders it among its like.
CRITICAL, WARNING, UNPROVEN, VERIFIED, CONCLUDED = range(5)
_MOST_FRESH_HYPOTHESES = 40


def group(rank: Rank) -> int:
    return rank.order // 100


def rank_of(hypothesis: Hypothesis, findings: list[Finding]) -> Rank:
    """Ranks a hypothesis by its findings, which come worst first."""
    if findings and (worst := findings[0]).severity is not Severity.HINT:
        level = CRITICAL if worst.severity is Severity.CRITICAL else WARNING
        return Rank(level * 100 + worst.order[1], worst.code)
    if not hypothesis.is_open:
        return Rank(CONCLUDED * 100, "")
    verdicts = {piece.verdict for piece in hypothesis.cited if not piece.withdrawn}
    return Rank((VERIFIED if verdicts == {Verdict.VERIFIED} else UNPROVEN) * 100, "")


def rule_findings(hypothesis: Hypothesis, settings: Settings, now: datetime) -> list[Finding]:
    try:
        return apply_rules(hypothesis, settings, now)
    except Exception as error:
        log.exception("The rules failed on %s", hypothesis.id)
        detail = f"Leadline could not audit it ({type(error).__name__})"
        return [Finding("EVIDENCE_UNVERIFIED", Severity.WARNING, detail, hypothesis.id)]


def by_hypothesis(incidents: Iterable[Incident]) -> dict[str | None, list[Incident]]:
    grouped: dict[str | None, list[Incident]] = defaultdict(list)
    for incident in incidents:
        grouped[incident.hypothesis].append(incident)
    return grouped


def findings_of(hypothesis: Hypothesis, incidents: list[Incident], settings: Settings, now: datetime) -> list[Finding]:
    """Returns the findings, given its live incidents. Tampering is known from those, as only an audit finds it."""
    tampering = [incident.finding for incident in incidents if incident.code == "LEDGER_TAMPERED"]
    return with_incidents(rule_findings(hypothesis, settings, now) + tampering, incidents)


class RankBoard:
    """The last audit's ranks, with those of the hypotheses that have changed since worked out afresh."""

    def __init__(self, tx: Transaction, settings: Settings) -> None:
        last = tx.meta.get("audit", {})
        self.audited_at = datetime.fromisoformat(last["at"]) if last else None
        self._stored = tx.ranks
        touched = tx.history.hypotheses_touched_after(last.get("seq", 0), most=_MOST_FRESH_HYPOTHESES)
        self._fresh: dict[str, Rank | None] = {}
        if len(touched) == _MOST_FRESH_HYPOTHESES and tx.hypotheses.count_live() != tx.ranks.count():
            # Too much to work out for one reply. The rest stand as they did, until the next audit.
            added, gone = tx.ranks.out_of_date()
            self._fresh = {**dict.fromkeys(gone), **dict.fromkeys(added, Rank(UNPROVEN * 100, ""))}
        self._fresh |= {name: _afresh(tx, name, settings) for name in touched}

    def worst_first(self, most: int | None = None) -> list[tuple[str, Rank]]:
        stored = self._stored.worst(most and most + len(self._fresh))
        rows = [(name, rank) for name, rank in (stored | self._fresh).items() if rank]
        return sorted(rows, key=lambda row: (row[1].order, row[0]))[:most]

    def counts(self) -> Counter[int]:
        """Counts the hypotheses in each group."""
        counts: Counter[int] = Counter()
        for order, number in self._stored.count_by_rank(without=list(self._fresh)):
            counts[order // 100] += number
        return counts + Counter(group(rank) for rank in self._fresh.values() if rank)


def _afresh(tx: Transaction, name: str, settings: Settings) -> Rank | None:
    hypothesis = tx.hypotheses.readable(name)
    if not hypothesis or not hypothesis.is_live:
        return None
    return rank_of(hypothesis, findings_of(hypothesis, tx.incidents.live(hypothesis=name), settings, tx.now))
