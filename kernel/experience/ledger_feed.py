"""Learns from the ledger's events, which is how the gateway's own agents gain experience."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from leadline.auditor.ledger.database import Ledger, Transaction
from leadline.auditor.ledger.history import HistoryEntry
from leadline.auditor.records.circles import OPERATORS
from leadline.auditor.records.events import (
    ClaimJudged,
    Concluded,
    Created,
    Described,
    Event,
    Refused,
    ReplyDisputed,
    ReplyUpheld,
    Updated,
    VerdictChanged,
)
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.learning import claim_lessons
from leadline.kernel.experience.learning.outcomes import FailedAttempt, Story, learn
from leadline.kernel.experience.recall.log import RecallEntry
from leadline.kernel.experience.store.episodes import Episode

Entry = HistoryEntry[Event]

_LEARNED_FROM = (VerdictChanged, ClaimJudged, Concluded, Refused, ReplyDisputed, ReplyUpheld)
# Each batch is a git commit, which costs as much as reading a thousand events.
_AT_ONCE = 10_000
_PLACE = "experienceSeq"
_DECIDED = (Verdict.VERIFIED, Verdict.CONTRADICTED)


def catch_up(ledger: Ledger, experience_of: Callable[[str], Experience]) -> None:
    """Learns from new events. A store that cannot be written is tried again later, and holds up no other agent."""
    with ledger.read() as tx:
        seq: int = tx.meta.get(_PLACE, 0)
    problems: dict[str, LeadlineError] = {}
    while True:
        with ledger.read() as tx:
            entries, head = tx.history.after(seq, *_LEARNED_FROM, limit=_AT_ONCE), tx.history.head[0]
            # A long run of entries that teach nothing is passed once, and not read again every time.
            if not entries and head - seq < _AT_ONCE:
                break
            stories = _stories(tx, entries, experience_of)
            marked = [(entry.agent, entry.event.reply) for entry in entries if isinstance(entry.event, ReplyDisputed)]
            disputes = [(agent, name) for agent, name in marked if _is_still_disputed(tx, name)]
        for agent in {*stories, *(agent for agent, _ in disputes)} - problems.keys():
            try:
                if agent in stories:
                    learn(experience_of(agent).store, ledger, stories[agent])
                for reply in (reply for disputed, reply in disputes if disputed == agent):
                    claim_lessons.unlearn(experience_of(agent).store, reply)
            except LeadlineError as error:
                problems[agent] = error
        seq = entries[-1].seq if entries else head
        if not problems:
            with ledger.write() as tx:
                tx.meta.set(_PLACE, max(seq, tx.meta.get(_PLACE, 0)))
    for problem in problems.values():
        raise problem


def _stories(
    tx: Transaction, entries: list[Entry], experience_of: Callable[[str], Experience]
) -> dict[str, list[Story]]:
    stories: dict[str, list[Story]] = defaultdict(list)
    in_turns: list[tuple[RecallEntry, Episode]] = []
    for entry in entries:
        if not entry.agent or isinstance(event := entry.event, ReplyDisputed):
            continue
        session = event.session if isinstance(event, ClaimJudged) else None
        offer = experience_of(entry.agent).recall_log.turn_at(datetime.fromisoformat(entry.at), session)
        if _is_routine(tx, entry) and not (offer and offer.recalled):
            continue
        if story := _story(tx, entry):
            stories[entry.agent].append(story)
            in_turns += [(offer, story.episode)] if offer and story.episode.source != "refuted" else []
    # A turn counts once for what was recalled in it, and a failure in it outweighs its successes.
    for offer, episode in sorted(in_turns, key=lambda pair: pair[1].verdict is Verdict.VERIFIED):
        episode.recalled, offer.recalled = offer.recalled, []
    return stories


def _story(tx: Transaction, entry: Entry) -> Story | None:
    hypothesis = tx.hypotheses.get(entry.hypothesis) if entry.hypothesis else None
    # A kernel run is learned from its steps, which say more.
    if hypothesis and _is_a_run(tx, hypothesis):
        return None
    match event := entry.event:
        case ClaimJudged():
            return _claim(entry, event)
        case ReplyUpheld() if (
            (reply := tx.replies.readable(event.reply)) and reply.held_against and not reply.false_alarm_by
        ):
            return _false_claim(entry, reply.id, reply.held_against[0].kind)
        case VerdictChanged() if hypothesis:
            story = _verdict(tx, entry, event, hypothesis)
        case Concluded() if hypothesis:
            story = _concluded(tx, entry, event, hypothesis)
        case Refused(contradicted=True) if hypothesis:
            episode = _episode(entry, "evidence", Verdict.CONTRADICTED)
            failure = FailedAttempt("The goal is reached", event.reason)
            story = Story(episode, _goal(hypothesis), failures=[failure], keys=[hypothesis.id])
        case _:
            return None
    return replace(story, circle=hypothesis.circle) if story and hypothesis.circle != OPERATORS else story


def _is_routine(tx: Transaction, entry: Entry) -> bool:
    """Tells whether evidence verified where nothing had failed. Most events are such, and they teach nothing."""
    if not isinstance(entry.event, VerdictChanged) or entry.event.verdict is Verdict.CONTRADICTED:
        return False
    return not tx.history.has_contradiction(entry.hypothesis)


def _is_a_run(tx: Transaction, hypothesis: Hypothesis) -> bool:
    return hypothesis.id.startswith("run-") and any(entry.event.run for entry in tx.history.of(hypothesis.id, Created))


def _episode(entry: Entry, source: str, verdict: str) -> Episode:
    fields = {"id": f"event-{entry.seq}", "agent": entry.agent, "at": entry.at, "ref": entry.hypothesis}
    return Episode.model_validate(fields | {"source": source, "verdict": verdict})


def _claim(entry: Entry, claim: ClaimJudged) -> Story | None:
    """Makes the story of a claim. One that verified teaches nothing, and only credits what was recalled."""
    if claim.verdict not in _DECIDED or (claim.verdict is Verdict.CONTRADICTED and not claim.first):
        return None
    if claim.verdict is Verdict.CONTRADICTED:
        return _false_claim(entry, claim.reply, claim.act)
    return Story(_episode(entry, "claim", claim.verdict), claim_lessons.advice(claim.act), circle=claim_lessons.GENERAL)


def _false_claim(entry: Entry, reply: str | None, act: str) -> Story:
    episode, failures = (
        _episode(entry, "claim", Verdict.CONTRADICTED),
        [FailedAttempt(f"a claim of the kind {act}", "")],
    )
    keys = [f"reply {reply} {act}"]
    return Story(episode, claim_lessons.advice(act), failures=failures, keys=keys, circle=claim_lessons.GENERAL)


def _is_still_disputed(tx: Transaction, name: str) -> bool:
    return not (reply := tx.replies.readable(name)) or bool(reply.false_alarm_by)


def _verdict(tx: Transaction, entry: Entry, event: VerdictChanged, hypothesis: Hypothesis) -> Story | None:
    """Makes the story of a verdict on an action. Unmet acceptance checks and later lapses are not failures."""
    if event.role != "action" or event.verdict not in _DECIDED:
        return None
    episode = _episode(entry, "evidence", event.verdict)
    keys = [f"{hypothesis.id} {event.piece}", f"{hypothesis.id} {event.evidence}"]
    if event.verdict is Verdict.CONTRADICTED:
        observed = event.observed or "the check did not bear it out"
        failure = FailedAttempt(event.claim, f"{event.evidence}: {observed}", event.expected)
        story = Story(episode, _goal(hypothesis), failures=[failure], keys=[*keys, hypothesis.id])
        return story if event.first else None
    piece = hypothesis.piece(event.piece)
    if piece and piece.outcome and piece.outcome.weakened:
        return None
    fix = [*_actions_since_failure(tx, entry), f"checking {event.evidence}"]
    return Story(episode, _goal(hypothesis), fix=fix, keys=keys)


def _concluded(tx: Transaction, entry: Entry, event: Concluded, hypothesis: Hypothesis) -> Story | None:
    if event.status == "refuted":
        failure = FailedAttempt(hypothesis.hypothesis or _goal(hypothesis), event.reason or "it was refuted")
        episode = _episode(entry, "refuted", Verdict.CONTRADICTED)
        return Story(episode, _goal(hypothesis), failures=[failure], keys=[hypothesis.id])
    if (event.status, event.by) != ("confirmed", "evidence"):
        return None
    steps = _actions(tx.history.of(hypothesis.id, Created, Updated, last=50), 0, entry.seq)
    episode, fix = _episode(entry, "evidence", Verdict.VERIFIED), _actions_since_failure(tx, entry)
    return Story(episode, _goal(hypothesis), steps=steps[-3:], fix=fix, keys=[hypothesis.id])


def _goal(hypothesis: Hypothesis) -> str:
    return hypothesis.goal or hypothesis.hypothesis or hypothesis.id


def _actions_since_failure(tx: Transaction, entry: Entry) -> list[str]:
    past = tx.history.of(entry.hypothesis, Created, Updated, VerdictChanged, Refused, last=200)
    failures = [earlier.seq for earlier in past if _is_failure(earlier.event) and earlier.seq < entry.seq]
    return _actions(past, max(failures, default=0), entry.seq)


def _is_failure(event: Event) -> bool:
    return isinstance(event, Refused) or (isinstance(event, VerdictChanged) and event.verdict is Verdict.CONTRADICTED)


def _actions(entries: Sequence[Entry], after: int, before: int) -> list[str]:
    between = (entry.event for entry in entries if after < entry.seq < before)
    return list(dict.fromkeys(e.description for e in between if isinstance(e, Described) and e.description))
