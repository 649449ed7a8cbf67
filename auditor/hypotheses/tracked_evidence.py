"""Adds evidence to a hypothesis: on an action, as an acceptance check, or behind a KPI."""

from dataclasses import dataclass
from datetime import datetime

from leadline.auditor.checks.base import CheckBatch
from leadline.auditor.checks.pool import as_plain_evidence, pin
from leadline.auditor.records.evidence import Evidence, Origin
from leadline.auditor.records.hypothesis import Action, Hypothesis, Kpi, TrackedEvidence
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask_all

MAX_WATCHED = 300


@dataclass(frozen=True)
class Pinned:
    evidence: Evidence
    declared_as: str

    @classmethod
    def of(cls, evidence: Evidence, origin: Origin, batch: CheckBatch) -> "Pinned":
        return cls(pin(evidence, origin, batch), as_plain_evidence(evidence).key())

    @classmethod
    def for_acceptance(cls, evidence: Evidence, origin: Origin, batch: CheckBatch) -> "Pinned":
        """Pins an acceptance check. It is about the future, so "the tests pass at main" keeps the branch's name."""
        pinned = cls.of(evidence, origin, batch)
        sent = evidence.to_json(compact=True)
        fields = pinned.evidence.to_json(compact=True)
        moving = "value" if evidence.kind == "commit" else "commit"
        if moving in sent and str(fields[moving])[:6] not in sent[moving].lower():
            fields[moving] = sent[moving]
        return cls(Evidence.model_validate(fields), pinned.declared_as)

    def restates(self, piece: TrackedEvidence) -> bool:
        """Tells whether this is that evidence, as it was first sent or as `get` showed it with secrets masked."""
        shown = Evidence.model_validate(mask_all(piece.evidence.to_json(compact=True)))
        return self.declared_as == piece.declared_as or self.evidence.key() in (piece.evidence.key(), shown.key())


def replace_action(hypothesis: Hypothesis, action: Action, cited: list[Pinned], origin: Origin, now: datetime) -> None:
    last, hypothesis.last_action = hypothesis.last_action, action
    restated = last is not None and (last.description, last.result) == (action.description, action.result)
    redated = last is not None and last.date != action.date
    earlier = {p.evidence.key(): p for p in hypothesis.tracked if p.role == "action" and not p.withdrawn}
    claim = action.description or action.result or ""
    for key, item in {item.evidence.key(): item for item in cited}.items():
        if piece := earlier.get(key):
            item.evidence.standing |= piece.evidence.standing
            piece.evidence, piece.origin, piece.claim, piece.action = item.evidence, origin, claim, action.number
            piece.outcome = None
            # Yesterday's words with today's date claim that the file is fresh today.
            is_new = not restated or (redated and "freshWithinMinutes" in (item.evidence.model_extra or {}))
            # A new claim needs a new receipt, and an old failure stays until the evidence verifies.
            # A job keeps its dates, or it would be given time for a first run all over again.
            if is_new and not hypothesis.job:
                piece.recorded_at, piece.verified_at, piece.receipt = now, None, ""
        else:
            cited_as = {"claim": claim, "action": action.number}
            hypothesis.track(role="action", evidence=item.evidence, origin=origin, recorded_at=now, **cited_as)
    hypothesis.drop_settled()
    if cited:
        _check_room(hypothesis)


def add_acceptance(
    hypothesis: Hypothesis, checks: list[Pinned], origin: Origin, now: datetime
) -> list[TrackedEvidence]:
    added = [
        hypothesis.track(
            role="acceptance",
            evidence=check.evidence,
            declared_as=check.declared_as,
            origin=origin,
            claim=(hypothesis.hypothesis or hypothesis.goal)[:300],
            recorded_at=now,
        )
        for check in checks
        if not any(check.restates(piece) for piece in hypothesis.acceptance)
    ]
    if added:
        _check_room(hypothesis)
    return added


def replace_kpis(
    hypothesis: Hypothesis, kpis: list[tuple[Kpi, Pinned | None]], origin: Origin, now: datetime
) -> list[str]:
    """Returns the names of the measured KPIs whose current value the agent tried to set."""
    old = {kpi.name: kpi for kpi in hypothesis.kpis}
    bound = {piece.claim: piece for piece in hypothesis.tracked if piece.role == "kpi"}
    hypothesis.tracked = [piece for piece in hypothesis.tracked if piece.role != "kpi"]
    overruled = []
    for kpi, check in kpis:
        piece, sent = bound.get(kpi.name), kpi.current
        if piece and (not check or check.restates(piece)):
            hypothesis.tracked.append(piece)
            kpi.current, kpi.measured_at = old[kpi.name].current, old[kpi.name].measured_at
        elif check:
            fields = {"evidence": check.evidence, "declared_as": check.declared_as, "claim": kpi.name}
            hypothesis.track(role="kpi", origin=origin, recorded_at=now, **fields)
            kpi.current = kpi.measured_at = None
        if sent is not None and sent != kpi.current:
            overruled.append(kpi.name)
    hypothesis.kpis = [kpi for kpi, _ in kpis]
    hypothesis.tracked.sort(key=lambda piece: int(piece.id[1:]))
    return overruled


def _check_room(hypothesis: Hypothesis) -> None:
    if len(hypothesis.tracked) > MAX_WATCHED:
        limit = f"That would put more than {MAX_WATCHED} pieces of evidence under watch on one hypothesis."
        raise LeadlineError(f"{limit} Fix or retract the failed ones first.")
