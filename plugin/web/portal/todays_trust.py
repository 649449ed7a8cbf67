"""Answers "can I trust my agents today?". It is green only if something was checked and nothing is amiss."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from leadline.auditor.gate.coverage import Coverage
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.logged_turn import LoggedTurn
from leadline.auditor.reports.trust import Trust
from leadline.bridges.base.text import counted

_MOST_NAMED, _A_WEEK = 6, timedelta(days=7)


class TrustAnswer(NamedTuple):
    tone: str
    headline: str
    notes: list[str]


def answer(trust: Trust, week: Sequence[Coverage], mode: str, troubles: Sequence[str]) -> TrustAnswer:
    """`trust` is of today alone. `troubles` say what else is amiss, from any day."""
    verified, false, unchecked = (trust.everyone.total[verdict] for verdict in Verdict)
    claims = counted(verified + false + unchecked, "claim")
    blind = [f"{one.blindness}. Run leadline doctor." for one in week if one.blindness]
    notes, doubts = [*blind, *troubles], trust.everyone.in_doubt
    if mode == "off":
        return TrustAnswer("warn", "Leadline cannot tell: no reply is checked.", ['gate.mode is "off".', *notes])
    if false:
        tallies = (*trust.agents.values(), *trust.jobs.values())
        named = ", ".join([one.name for one in tallies if one.total[Verdict.CONTRADICTED]][:_MOST_NAMED])
        notes.insert(0, f"From {named}.")
        if doubts == false:
            why = "No call stands behind that, and the agent has not answered for it."
            return TrustAnswer(
                "warn", f"{false:,} of {claims} today {'is' if false == 1 else 'are'} in doubt.", [why, *notes]
            )
        more = f", and {doubts:,} more {'is' if doubts == 1 else 'are'} in doubt" * bool(doubts)
        return TrustAnswer("bad", f"{false - doubts:,} of {claims} today did not hold{more}.", notes)
    if blind:
        return TrustAnswer("warn", "Leadline cannot tell: it does not see everything.", notes)
    if unchecked:
        return TrustAnswer(
            "warn", f"Nothing was contradicted today, but {unchecked:,} of {claims} could not be checked.", notes
        )
    if verified:
        headline = f"All {claims} today were verified." if verified > 1 else "Today's one claim was verified."
        return TrustAnswer("warn" if troubles else "good", headline, notes)
    if not any(one.counters["read"] for one in week):
        notes.append("No reply has reached Leadline this week. If your agents have been talking, run leadline doctor.")
    return TrustAnswer("warn" if troubles else "plain", "No claim has been made today.", notes)


def troubles_of(critical: int, last_runs: Sequence[LoggedTurn], now: datetime) -> list[str]:
    failed = [run.title for run in last_runs if run.ending == "failed" and now - run.at < _A_WEEK]
    lines = [f"{counted(critical, 'critical incident')} still to look at."] * bool(critical)
    return lines + [f"The last run of {', '.join(failed[:_MOST_NAMED])} failed."] * bool(failed)
