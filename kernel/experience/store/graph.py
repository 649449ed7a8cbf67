"""Builds the graph of episodes, failures, lessons and skills. It is computed from the records, so it is never stale."""

from collections.abc import Iterator

from leadline.auditor.ledger.database import Ledger
from leadline.bridges.base.document import Document
from leadline.kernel.experience.records import (
    ExperienceRecord,
    Failure,
    Heuristic,
    LearnedCheck,
    Lesson,
    Skill,
    Success,
)
from leadline.kernel.experience.store.episodes import Episodes
from leadline.kernel.experience.store.store import ExperienceStore

_LINKED: tuple[type[ExperienceRecord], ...] = (Failure, Lesson, Skill, Heuristic, Success, LearnedCheck)


class Node(Document):
    id: str
    kind: str
    """`episodes`, or the name of the record's file: shadow, lessons, skills, heuristics, light or checks."""
    label: str


class GraphLink(Document):
    source: str
    target: str
    relation: str


class Graph(Document):
    nodes: list[Node]
    links: list[GraphLink]


def graph(store: ExperienceStore, ledger: Ledger, *, around: str | None = None, limit: int = 100) -> Graph:
    """Returns the newest records with their episodes, or the nodes within two links of `around`."""
    records = sorted((record for kind in _LINKED for record in store.all(kind)), key=lambda record: record.at)
    with ledger.read() as tx:
        recent = Episodes(tx).latest(store.agent, 1000)
    links = [link for record in records for link in _links(record)]
    links += [GraphLink(source=name, target=e.id, relation="recalled in") for e in recent for name in e.recalled]
    wanted = {around} if around else {record.id for record in records[-limit:]}
    for _ in range(2 if around else 1):
        wanted |= {end for link in links if {link.source, link.target} & wanted for end in (link.source, link.target)}
    with ledger.read() as tx:
        episodes = Episodes(tx).get(wanted)
    nodes = [Node(id=e.id, kind="episodes", label=f"{e.ref or e.source}: {e.verdict}") for e in episodes]
    nodes += [Node(id=r.id, kind=r.table, label=r.title) for r in records if r.id in wanted]
    present = {node.id for node in nodes}
    return Graph(nodes=nodes, links=[link for link in links if {link.source, link.target} <= present])


def _links(record: ExperienceRecord) -> Iterator[GraphLink]:
    relation = {Failure.table: "failed as", LearnedCheck.table: "was caught by"}.get(record.table, "verified")
    yield from (GraphLink(source=episode, target=record.id, relation=relation) for episode in record.episodes)
    if isinstance(record, Lesson | Heuristic):
        relation = "worked through in" if isinstance(record, Lesson) else "summed up in"
        yield from (GraphLink(source=name, target=record.id, relation=relation) for name in record.failure_ids)
    if isinstance(record, Skill):
        yield GraphLink(source=record.lesson, target=record.id, relation="pinned as")
