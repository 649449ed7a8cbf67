"""Leads from an incident or from what was learned to the turn or run that it came from, and back."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.incident import Incident
from leadline.auditor.records.logged_turn import LoggedTurn
from leadline.auditor.records.reply import Promise, Reply
from leadline.auditor.reports import turn_story
from leadline.kernel.experience.records import KINDS, ExperienceRecord, Failure, Heuristic, Lesson
from leadline.kernel.experience.store.episodes import Episode, Episodes
from leadline.kernel.state.records import Run
from leadline.plugin.app.app import App
from leadline.plugin.app.experience_access import agents, experience_of
from leadline.plugin.web.portal.visit import local


class Provenance(NamedTuple):
    words: str
    path: str


def of_turn(turn: LoggedTurn | None) -> Provenance | None:
    return Provenance("its run" if turn.job else "its turn", local("/conversations", turn.number)) if turn else None


def of_speech(tx: Transaction, spoken: Iterable[Reply | Promise]) -> dict[str, Provenance | None]:
    return {one.id: of_turn(turn_story.turn_of(tx, one.speaker)) for one in spoken}


def of_incidents(tx: Transaction, incidents: Iterable[Incident]) -> dict[str, Provenance | None]:
    return {incident.id: _of_incident(tx, incident) for incident in incidents}


def _of_incident(tx: Transaction, incident: Incident) -> Provenance | None:
    """One about a hypothesis leads to the last turn in which that was written before the incident opened."""
    if incident.request and incident.request.run:
        return _of_run(incident.request.run)
    if not (name := incident.hypothesis):
        return of_turn(turn_story.turn_behind(tx, incident))
    return run_behind(tx, name) or of_turn(next(iter(turn_story.recording_turns(tx, name, incident.opened_at)), None))


def run_behind(tx: Transaction, hypothesis: str) -> Provenance | None:
    made = tx.history.of(hypothesis, events.Created, last=1) if hypothesis.startswith("run-") else []
    return _of_run(made[0].event.run) if made and made[0].event.run else None


def of_episodes(app: App, names: Iterable[str]) -> dict[str, Provenance]:
    """Leaves out an episode whose turn or hypothesis is no longer kept."""
    with app.ledger.read() as tx:
        return {episode.id: source for episode in Episodes(tx).get(names) if (source := _of_episode(tx, episode))}


def learned_in_run(app: App, run: Run) -> list[ExperienceRecord]:
    return _records(app, run.agent, lambda one: any(name.startswith(f"run-{run.id}.") for name in one.episodes))


def learned_in_hypothesis(app: App, agent: str, name: str) -> list[ExperienceRecord]:
    cited = {episode for record in _records(app, agent, bool) for episode in record.episodes}
    with app.ledger.read() as tx:
        own = {episode.id for episode in Episodes(tx).get(cited) if episode.ref == name and episode.source != "run"}
    return _records(app, agent, lambda record: not own.isdisjoint(record.episodes))


def learned_from_reply(app: App, reply: Reply) -> list[ExperienceRecord]:
    if not reply.held_against:
        return []
    agent, key = reply.speaker.agent, f"reply {reply.id} "
    failures = _records(app, agent, lambda r: isinstance(r, Failure) and any(s.startswith(key) for s in r.subjects))
    names = {failure.id for failure in failures}
    lessons = _records(app, agent, lambda r: isinstance(r, Lesson | Heuristic) and not names.isdisjoint(r.failure_ids))
    return lessons + failures


def _records(app: App, agent: str, is_wanted: Callable[[ExperienceRecord], bool]) -> list[ExperienceRecord]:
    if agent not in agents(app):
        return []
    store = experience_of(app, agent).store
    return [record for kind in KINDS for record in store.all(kind) if is_wanted(record)]


def _of_run(number: object) -> Provenance:
    return Provenance(f"run {number}", local("/runs", number))


def _of_episode(tx: Transaction, episode: Episode) -> Provenance | None:
    if episode.source == "run":
        return _of_run(episode.ref.removeprefix("run "))
    if episode.source != "claim":
        name = tx.hypotheses.id_like(episode.ref)
        return Provenance(f"the hypothesis {name}", local("/hypotheses", name)) if name else None
    seq = int(episode.id.removeprefix("event-"))
    for entry in tx.history.after(seq - 1, events.ClaimJudged, events.ReplyUpheld, limit=1):
        if entry.seq == seq and (reply := tx.replies.readable(getattr(entry.event, "reply", None) or "")):
            turn = of_turn(turn_story.turn_of(tx, reply.speaker))
            return Provenance(f"the reply r{reply.id}", turn.path if turn else local("/claims", reply.id))
    return None
