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
    def of(cls, evidence: Evidence, origin: Origin, session: CheckBatch) -> "Pinned":
        return cls(pin(evidence, origin, session), as_plain_evidence(evidence).key())

    @classmethod
    def for_acceptance(cls, evidence: Evidence, origin: Origin, session: CheckBatch) -> "Pinned":
        """Pins an acceptance check. It is about the future, so "the tests pass at main" keeps the branch's name."""
        pinned = cls.of(evidence, origin, session)
        sent = evidence.to_json(compact=True)
        fields = pinned.evidence.to_json(compact=True)
        moving = "value" if evidence.kind == "commit" else "commit"
        if moving in sent and str(fields[moving])[:6] not in sent[moving].lower():
            fields[moving] = sent[moving]
        return cls(Evidence.model_validate(fields), pinned.declared_as)

    def restates(self, proof: TrackedEvidence) -> bool:
        """Tells whether this is that evidence, as it was first sent or as `get` showed it with secrets masked."""
        shown = Evidence.model_validate(mask_all(proof.evidence.to_json(compact=True)))
        return self.declared_as == proof.declared_as or self.evidence.key() in (proof.evidence.key(), shown.key())


def replace_action(hypothesis: Hypothesis, action: Action, cited: list[Pinned], origin: Origin, now: datetime) -> None:
    last, hypothesis.last_action = hypothesis.last_action, action
    restated = last is not None and (last.description, last.result) == (action.description, action.result)
    redated = last is not None and last.date != action.date
    earlier = {p.evidence.key(): p for p in hypothesis.proofs if p.role == "action" and not p.withdrawn}
    claim = action.description or action.result or ""
    for key, item in {item.evidence.key(): item for item in cited}.items():
        if proof := earlier.get(key):
            item.evidence.standing |= proof.evidence.standing
            proof.evidence, proof.origin, proof.claim, proof.action = item.evidence, origin, claim, action.number
            proof.outcome = None
            # Yesterday's words with today's date claim that the file is fresh today.
            is_new = not restated or (redated and "freshWithinMinutes" in (item.evidence.model_extra or {}))
            # A new claim needs a new receipt, and an old failure stays until the evidence verifies.
            # A job keeps its dates, or it would be given time for a first run all over again.
            if is_new and not hypothesis.job:
                proof.recorded_at, proof.verified_at, proof.receipt = now, None, ""
        else:
            hypothesis.add_proof(
                role="action", evidence=item.evidence, origin=origin, claim=claim, action=action.number, recorded_at=now
            )
    hypothesis.drop_settled_proofs()
    if cited:
        _check_room(hypothesis)


def add_acceptance(
    hypothesis: Hypothesis, checks: list[Pinned], origin: Origin, now: datetime
) -> list[TrackedEvidence]:
    added = [
        hypothesis.add_proof(
            role="acceptance",
            evidence=check.evidence,
            declared_as=check.declared_as,
            origin=origin,
            claim=(hypothesis.hypothesis or hypothesis.goal)[:300],
            recorded_at=now,
        )
        for check in checks
        if not any(check.restates(proof) for proof in hypothesis.acceptance)
    ]
    if added:
        _check_room(hypothesis)
    return added


def replace_kpis(
    hypothesis: Hypothesis, kpis: list[tuple[Kpi, Pinned | None]], origin: Origin, now: datetime
) -> list[str]:
    """Returns the names of the measured KPIs whose current value the agent tried to set."""
    old = {kpi.name: kpi for kpi in hypothesis.kpis}
    bound = {proof.claim: proof for proof in hypothesis.proofs if proof.role == "kpi"}
    hypothesis.proofs = [proof for proof in hypothesis.proofs if proof.role != "kpi"]
    overruled = []
    for kpi, check in kpis:
        proof, sent = bound.get(kpi.name), kpi.current
        if proof and (not check or check.restates(proof)):
            hypothesis.proofs.append(proof)
            kpi.current, kpi.measured_at = old[kpi.name].current, old[kpi.name].measured_at
        elif check:
            fields = {"evidence": check.evidence, "declared_as": check.declared_as, "claim": kpi.name}
            hypothesis.add_proof(role="kpi", origin=origin, recorded_at=now, **fields)
            kpi.current = kpi.measured_at = None
        if sent is not None and sent != kpi.current:
            overruled.append(kpi.name)
    hypothesis.kpis = [kpi for kpi, _ in kpis]
    hypothesis.proofs.sort(key=lambda proof: int(proof.id[1:]))
    return overruled


def _check_room(hypothesis: Hypothesis) -> None:
    if len(hypothesis.proofs) > MAX_WATCHED:
        raise LeadlineError(
            f"That would put more than {MAX_WATCHED} pieces of evidence under watch on one hypothesis. "
            "Fix or retract the failed ones first."
        )
