"""Counts how much the gate has seen of each agent lately. Every view shows these counts, so that they agree."""

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta, tzinfo
from typing import Literal

from leadline.auditor.auditor import Auditor
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.acts import EVERY_ACT, Act
from leadline.auditor.records.circles import Sight, sees
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.judged_claim import JudgedClaim
from leadline.auditor.records.reply import Reply
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import counted

DAYS = 7
_ENOUGH_TO_TELL = 3
CAUSES = {
    "undeclared": "a script or tool that Leadline does not know",
    "gap": "tool calls that Leadline did not see",
    "earlier": "work from an earlier turn",
    "elsewhere": "a file on another machine",
    "past": "only the files, repository or site of that day could tell",
    "excused": "the agent said that it meant a draft or earlier work",
    "disputed": "a false alarm, or like one",
    "unclear": "a tool ran, but it may have been other work",
}


@dataclass
class Coverage:
    agent: str
    counters: Counter[str]
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)
    undeclared: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Unchecked claims, by the tool's name and the act that was claimed of it."""

    def add(self, reply: Reply, sight: Sight) -> None:
        for claim in reply.counted_claims:
            self._add(claim, is_seen=sees(sight, reply.speaker.circle))

    def _add(self, claim: JudgedClaim, *, is_seen: bool) -> None:
        self.verdicts[claim.verdict] += 1
        if claim.verdict is Verdict.UNVERIFIED:
            self.causes[claim.cause or "unclear"] += 1
        if claim.tool and is_seen and claim.kind in EVERY_ACT:
            self.undeclared[claim.tool, Act(claim.kind).name.lower()] += 1

    @property
    def blindness(self) -> str | None:
        """Returns why the gate is not working for this agent, if its own counts show that."""
        read, sent, faults = (self.counters[what] for what in ("read", "delivered", "faults"))
        if sent >= _ENOUGH_TO_TELL and not read:
            return f"{self.agent} sent {counted(sent, 'message')}, and Leadline was shown none of its replies"
        if self.causes["gap"] >= max(_ENOUGH_TO_TELL, self.verdicts.total() / 2):
            return f"Leadline misses tool calls of {self.agent}, so most of its claims cannot be checked"
        if faults >= max(_ENOUGH_TO_TELL, read / 10):
            return f"Leadline failed {counted(faults, 'time')} while it was watching {self.agent}"
        return None

    @property
    def setting(self) -> str | None:
        """Returns the setting that would let the most claims be checked."""
        return next((declaring(*row, times) for row, times in self.undeclared.most_common(1)), None)

    @property
    def counts(self) -> str:
        verified, false, unchecked = (self.verdicts[verdict] for verdict in Verdict)
        read = f"{counted(self.counters['read'], 'reply', 'replies')} read"
        if not self.verdicts:
            return f"{read}, no claims made" if self.counters["read"] else "no replies read"
        return f"{read}. Claims: {verified:,} verified, {false:,} contradicted, {unchecked:,} could not be checked"

    @property
    def reasons(self) -> str | None:
        causes = [f"{CAUSES[cause]} ({times:,})" for cause, times in self.causes.most_common()]
        return f"Why not: {'; '.join(causes)}." if causes else None

    def to_json(self) -> Json:
        claims = {verdict.value: self.verdicts[verdict] for verdict in Verdict}
        found = {"agent": self.agent, "repliesRead": self.counters["read"], "claims": claims}
        found["causes"] = dict(self.causes)
        summary = " ".join(filter(None, (f"{self.counts}.", self.reasons)))
        return found | {"summary": summary, "blindness": self.blindness, "setting": self.setting}


def declaring(tool: str, act: str, times: int) -> str:
    row = json.dumps({tool: act}, ensure_ascii=False)
    advice = f"If it really does that work, put {row} under gate.effects in config.json."
    return f"{counted(times, 'claim')} rested on {tool}. {advice}"


def count(tx: Transaction, auditor: Auditor, agent: str, what: Literal["read", "delivered", "faults"]) -> None:
    tx.counters.add(tx.now.astimezone(auditor.settings.alerts.zone).date(), agent, what)


def measure(tx: Transaction, zone: tzinfo, days: int = DAYS) -> list[Coverage]:
    """Returns the coverage of each agent that was active in these days, today included, over all chats."""
    first = tx.now.astimezone(zone).date() - timedelta(days=days - 1)
    found = {agent: Coverage(agent, counters) for agent, counters in tx.counters.since(first).items()}
    for reply in tx.with_sight(None).replies.since(datetime.combine(first, time(), zone), "at"):
        agent = reply.speaker.agent
        found.setdefault(agent, Coverage(agent, Counter())).add(reply, tx.sight)
    return [found[agent] for agent in sorted(found)]


def section(tx: Transaction, auditor: Auditor) -> str:
    """Returns the coverage as text for the operator."""
    mode = auditor.settings.gate.mode
    if mode == "off":
        return '⚠️ No reply is checked, because gate.mode is "off".'
    lines = [f"Replies in the last {DAYS} days"]
    for one in measure(tx, auditor.settings.alerts.zone):
        warning = one.blindness and f"⚠️ {one.blindness}. Run leadline doctor."
        lines += filter(None, (f"{one.agent}: {one.counts}.", warning, one.reasons, one.setting))
    if len(lines) == 1:
        return f"No reply was read in the last {DAYS} days."
    return "\n".join(lines + ['Nothing is corrected, because gate.mode is "observe".'] * (mode == "observe"))
