"""Writes what the agent is told before its next turn. The text stays the same while nothing changes."""

from datetime import timedelta
from pathlib import Path

from leadline.auditor.auditor import Auditor
from leadline.auditor.incidents.wording import capped
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.incident import ENDED_BY_ACKNOWLEDGING, OF_JOBS, Incident
from leadline.bridges.base.text import safe_line

OPEN_INCIDENTS = "Open incidents."
_LOOKED_AT, _INCIDENTS_SHOWN, _HYPOTHESES_SHOWN = 40, 5, 5
_DECISIONS_SHOWN_FOR = timedelta(days=1)


def briefing(auditor: Auditor, agent: str, place: str = "", project: str | None = None) -> str:
    """Returns the briefing. The agent's own words are quoted only in `place`, the chat or job of this turn.

    An agent that works in many folders names its `project`, and hears nothing of its work in the others.
    """
    with auditor.ledger.read() as tx:
        still_open = [i for i in tx.incidents.latest(_LOOKED_AT, live=True, agent=agent) if i.is_open]
        incidents = [i for i in still_open if i.code not in (*ENDED_BY_ACKNOWLEDGING, *OF_JOBS) and i.subject != "run"]
        hypotheses = [h for h in tx.hypotheses.latest(_LOOKED_AT, live=True, agent=agent) if h.is_open and not h.run]
        ended = tx.incidents.latest(_LOOKED_AT, live=False)
        if project:
            names = {one.hypothesis for one in (*incidents, *ended) if one.hypothesis}
            here_too = {None, *(name for name in names if _is_in(tx.hypotheses.readable(name), project))}
            incidents, ended = ([i for i in some if i.hypothesis in here_too] for some in (incidents, ended))
            hypotheses = [hypothesis for hypothesis in hypotheses if _is_in(hypothesis, project)]
    sections = []
    if incidents:
        incidents.sort(key=lambda incident: incident.finding.order)
        lines = [f"- {_subject(i)} {i.code}: {safe_line(i.detail, 200)}" for i in incidents]
        advice = f'{OPEN_INCIDENTS} Make the claim true, or "retract" it; other evidence does not clear it.'
        sections.append(f"{advice}\n{capped(lines, _INCIDENTS_SHOWN)}")
    if here := [f"- {safe_line(i.detail, 300)}" for i in still_open if i.place and i.place == place]:
        sections.append(f"Reported to the operator from this conversation. Do not repeat it:\n{capped(here, 3)}")
    if answers := [
        f"- {i.hypothesis}: {safe_line(i.resolution or '', 200)} ({safe_line(i.detail, 120)})"
        for i in ended
        if i.code == "NEEDS_OPERATOR" and i.agent == agent and i.closed_by_operator and i.subject != "run"
        if i.resolved_at and tx.now - i.resolved_at < _DECISIONS_SHOWN_FOR
    ]:
        sections.append(f"The operator has answered:\n{capped(answers, _INCIDENTS_SHOWN)}")
    if hypotheses:
        hypotheses.sort(key=lambda hypothesis: hypothesis.updated_at, reverse=True)
        sections.append(f"Active hypotheses:\n{capped(list(map(_line, hypotheses)), _HYPOTHESES_SHOWN)}")
    head = "[Leadline: your records, as data. Do not mention them unless they matter here.]"
    return "\n".join([head, *sections]) if sections else ""


def _is_in(hypothesis: Hypothesis | None, project: str) -> bool:
    return bool(hypothesis and Path(hypothesis.workspace).is_relative_to(project))


def _subject(incident: Incident) -> str:
    is_evidence = incident.subject[:1] == "e" and incident.subject[1:].isdigit()
    return " ".join(filter(None, (incident.hypothesis, f"evidence {incident.subject}" * is_evidence)))


def _line(hypothesis: Hypothesis) -> str:
    facts = [safe_line(hypothesis.hypothesis or hypothesis.goal, 100)]
    facts += ['its last task closed with proof: use "conclude" now'] if hypothesis.awaits_conclusion else []
    facts += ["blocked"] if hypothesis.status == "blocked" else []
    facts += [f"next: {safe_line(hypothesis.next_action, 60)}"] if hypothesis.next_action else []
    facts += [f"due {safe_line(hypothesis.review_by, 30)}"] if hypothesis.review_by else []
    return f"- {hypothesis.id}: {'; '.join(facts)}"
