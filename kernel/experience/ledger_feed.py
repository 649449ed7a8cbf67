"""Learning from the ledger's events, which is how the gateway's own agents gain experience."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from leadline.auditor.ledger.database import Ledger, Transaction
from leadline.auditor.ledger.history import HistoryEntry
from leadline.auditor.records.circles import OPERATORS
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.learning import claim_lessons
from leadline.kernel.experience.learning.outcomes import Failure, Story, learn
from leadline.kernel.experience.store.episodes import Episode
from leadline.kernel.experience.store.offers import Offer

_DISPUTED = "reply.disputed"
_KINDS = ("verdict", "claim", "concluded", "refused", _DISPUTED)
_PLACE = "experienceSeq"
_DECIDED = (Verdict.VERIFIED, Verdict.CONTRADICTED)


def catch_up(ledger: Ledger, experience_of: Callable[[str], Experience]) -> None:
    """A body that cannot be written keeps the place in the feed from moving, and holds up no other agent."""
    with ledger.read() as tx:
        seq: int = tx.meta.get(_PLACE, 0)
    problems: dict[str, LeadlineError] = {}
    while True:
        with ledger.read() as tx:
            if not (events := tx.history.after(seq, *_KINDS)):
                break
            stories = _stories(tx, [event for event in events if event.kind != _DISPUTED], experience_of)
        disputes = [event for event in events if event.kind == _DISPUTED]
        for agent in {*stories, *(event.agent for event in disputes)} - problems.keys():
            try:
                if agent in stories:
                    learn(experience_of(agent).body, ledger, stories[agent])
                for event in (event for event in disputes if event.agent == agent):
                    claim_lessons.unlearn(experience_of(agent).body, event.data["reply"])
            except LeadlineError as error:
                problems[agent] = error
        seq = events[-1].seq
        if not problems:
            with ledger.write() as tx:
                tx.meta.set(_PLACE, max(seq, tx.meta.get(_PLACE, 0)))
    for problem in problems.values():
        raise problem


def _stories(
    tx: Transaction, events: list[HistoryEntry], experience_of: Callable[[str], Experience]
) -> dict[str, list[Story]]:
    stories: dict[str, list[Story]] = defaultdict(list)
    in_turns: list[tuple[Offer, Episode]] = []
    for event in events:
        if not event.agent:
            continue
        offer = experience_of(event.agent).offers.behind(datetime.fromisoformat(event.at), event.data.get("session"))
        if _is_routine(tx, event) and not (offer and offer.recalled):
            continue
        hypothesis = tx.hypotheses.get(event.hypothesis) if event.hypothesis else None
        # A kernel run is learned from its steps, which say more.
        if hypothesis and _is_a_run(tx, hypothesis):
            continue
        if event.kind == "claim":
            story = _claim(event)
        else:
            story = _READERS[event.kind](tx, event, hypothesis) if hypothesis else None
            if story and hypothesis and hypothesis.circle != OPERATORS:
                story = replace(story, circle=hypothesis.circle)
        if story:
            stories[event.agent].append(story)
            in_turns += [(offer, story.episode)] if offer and story.episode.source != "refuted" else []
    # A turn counts once for what was recalled in it, and a failure in it outweighs its successes.
    for offer, episode in sorted(in_turns, key=lambda pair: pair[1].verdict is Verdict.VERIFIED):
        episode.recalled, offer.recalled = offer.recalled, []
    return stories


def _is_routine(tx: Transaction, event: HistoryEntry) -> bool:
    """Most events are evidence that verified where nothing had failed, which teaches nothing."""
    if event.kind != "verdict" or event.data["verdict"] == Verdict.CONTRADICTED:
        return False
    return not tx.history.has(event.hypothesis, "verdict", "verdict", Verdict.CONTRADICTED)


def _is_a_run(tx: Transaction, hypothesis: Hypothesis) -> bool:
    return hypothesis.id.startswith("run-") and any("run" in e.data for e in tx.history.of(hypothesis.id, "created"))


def _episode(event: HistoryEntry, source: str, verdict: str) -> Episode:
    fields = {"id": f"event-{event.seq}", "agent": event.agent, "at": event.at, "ref": event.hypothesis}
    return Episode.model_validate(fields | {"source": source, "verdict": verdict})


def _failure(event: HistoryEntry, tried: str, where: str = "") -> Failure:
    observed = event.data.get("observed") or "the check did not bear it out"
    return Failure(tried, f"{where}{observed}", event.data.get("expected") or "")


def _claim(event: HistoryEntry) -> Story | None:
    """One that verified teaches nothing new, and only counts for what was recalled in its turn."""
    kind, verdict = event.data.get("kind") or "", event.data.get("verdict")
    if verdict not in _DECIDED or (verdict == Verdict.CONTRADICTED and not event.data.get("first", True)):
        return None
    failures = [] if verdict == Verdict.VERIFIED else [Failure(f"a claim of the kind {kind}", "")]
    keys = [f"reply {event.data.get('reply')} {kind}"] if failures else []
    return Story(
        _episode(event, "claim", verdict),
        claim_lessons.advice(kind),
        failures=failures,
        keys=keys,
        circle=claim_lessons.GENERAL,
    )


def _verdict(tx: Transaction, event: HistoryEntry, hypothesis: Hypothesis) -> Story | None:
    """Unmet acceptance is normal while work goes on, and evidence that lapses after it verified was no lie."""
    entry, verdict = event.data, event.data["verdict"]
    if entry["role"] != "action" or verdict not in _DECIDED:
        return None
    episode = _episode(event, "evidence", verdict)
    keys = [f"{hypothesis.id} {entry['proof']}", f"{hypothesis.id} {entry['evidence']}"]
    if verdict == Verdict.CONTRADICTED:
        failure = _failure(event, entry["claim"], f"{entry['evidence']}: ")
        story = Story(episode, _goal(hypothesis), failures=[failure], keys=[*keys, hypothesis.id])
        return story if entry["first"] else None
    proof = hypothesis.proof(entry["proof"])
    if proof and proof.outcome and proof.outcome.weakened:
        return None
    fix = [*_since_failure(tx, event), f"checking {entry['evidence']}"]
    return Story(episode, _goal(hypothesis), fix=fix, keys=keys)


def _concluded(tx: Transaction, event: HistoryEntry, hypothesis: Hypothesis) -> Story | None:
    if event.data["as"] == "refuted":
        failure = Failure(hypothesis.hypothesis or _goal(hypothesis), event.data.get("reason") or "it was refuted")
        episode = _episode(event, "refuted", Verdict.CONTRADICTED)
        return Story(episode, _goal(hypothesis), failures=[failure], keys=[hypothesis.id])
    if (event.data["as"], event.data["by"]) != ("confirmed", "evidence"):
        return None
    steps = _actions(tx.history.of(hypothesis.id, "created", "updated", last=50), 0, event.seq)
    episode = _episode(event, "evidence", Verdict.VERIFIED)
    return Story(episode, _goal(hypothesis), steps=steps[-3:], fix=_since_failure(tx, event), keys=[hypothesis.id])


def _refused(tx: Transaction, event: HistoryEntry, hypothesis: Hypothesis) -> Story | None:
    if f" is {Verdict.CONTRADICTED} " not in (reason := event.data["reason"]):
        return None
    episode, failure = _episode(event, "evidence", Verdict.CONTRADICTED), Failure("The goal is reached", reason)
    return Story(episode, _goal(hypothesis), failures=[failure], keys=[hypothesis.id])


_READERS = {"verdict": _verdict, "concluded": _concluded, "refused": _refused}


def _goal(hypothesis: Hypothesis) -> str:
    return hypothesis.goal or hypothesis.hypothesis or hypothesis.id


def _since_failure(tx: Transaction, event: HistoryEntry) -> list[str]:
    past = tx.history.of(event.hypothesis, "created", "updated", "verdict", "refused", last=200)
    failures = [e.seq for e in past if e.kind == "refused" or e.data.get("verdict") == Verdict.CONTRADICTED]
    return _actions(past, max((seq for seq in failures if seq < event.seq), default=0), event.seq)


def _actions(events: list[HistoryEntry], after: int, before: int) -> list[str]:
    actions = (event.data.get("action") or {} for event in events if after < event.seq < before)
    return list(dict.fromkeys(action["description"] for action in actions if action.get("description")))
