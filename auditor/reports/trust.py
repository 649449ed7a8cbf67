"""Counts the claims in replies by day, agent and job, to say how far the agents can be trusted."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, tzinfo

from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.evidence import Verdict


@dataclass
class ClaimTally:
    name: str = ""
    by_day: dict[date, Counter[Verdict]] = field(default_factory=lambda: defaultdict(Counter))
    in_doubt: int = 0
    """How many of the contradicted claims the agent has not yet answered for, and may have meant otherwise."""

    @property
    def total(self) -> Counter[Verdict]:
        return sum(self.by_day.values(), Counter())


@dataclass(frozen=True)
class Trust:
    days: list[date]
    everyone: ClaimTally
    agents: dict[str, ClaimTally]
    jobs: dict[str, ClaimTally]
    """By the job's id. Both have the most contradicted first."""


def measure(tx: Transaction, zone: tzinfo, days: int) -> Trust:
    """Counts as `coverage` does, so that the portal and the chat agree."""
    first = tx.now.astimezone(zone).date() - timedelta(days=days - 1)
    everyone, agents, jobs = ClaimTally(), dict[str, ClaimTally](), dict[str, ClaimTally]()
    for reply in tx.replies.since(datetime.combine(first, time(), zone), "at"):
        speaker, verdicts = reply.speaker, [claim.verdict for claim in reply.counted_claims]
        tallies = [everyone, agents.setdefault(speaker.agent, ClaimTally(speaker.agent))]
        if speaker.job:
            tallies.append(jobs.setdefault(speaker.job, ClaimTally()))
            tallies[-1].name = speaker.place or speaker.job
        for tally in tallies:
            tally.by_day[reply.at.astimezone(zone).date()].update(verdicts)
            tally.in_doubt += verdicts.count(Verdict.CONTRADICTED) * reply.is_in_doubt
    return Trust([first + timedelta(days=n) for n in range(days)], everyone, _worst_first(agents), _worst_first(jobs))


def _worst_first(tallies: dict[str, ClaimTally]) -> dict[str, ClaimTally]:
    ranks = {key: (-one.total[Verdict.CONTRADICTED], -one.total.total(), key) for key, one in tallies.items()}
    return {key: tallies[key] for key in sorted(tallies, key=ranks.__getitem__) if tallies[key].total}
