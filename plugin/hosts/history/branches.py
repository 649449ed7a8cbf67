"""Leaves out the branches that a rewind left behind, in a history whose events form a tree."""

from array import array
from collections.abc import Callable, Iterator
from typing import NamedTuple

from leadline.bridges.base.document import Json
from leadline.plugin.hosts.history.turn_builder import Events


class TreeNode(NamedTuple):
    id: object
    parent: object
    may_begin_a_branch: bool
    """Other events have brothers without any rewind, as the results of parallel calls do."""
    may_be_the_tip: bool = True


def live_events(read: Callable[[], Events], node_of: Callable[[Json], TreeNode | None]) -> Events:
    """Reads the events twice, and holds only a few bytes of each in between."""
    dead = _dead(read(), node_of)
    return ((number, event) for number, event in read() if number not in dead)


def _dead(events: Events, node_of: Callable[[Json], TreeNode | None]) -> set[int]:
    numbers, ids, parents, may_begin, tip = array("q"), array("q"), array("q"), bytearray(), -1
    for number, event in events:
        if event and (node := node_of(event)) and node.id:
            tip = len(ids) if node.may_be_the_tip else tip
            numbers.append(number)
            ids.append(hash(str(node.id)))
            parents.append(hash(str(node.parent)) if node.parent else 0)
            may_begin.append(node.may_begin_a_branch)
    for position in _chain(ids, parents, tip):
        may_begin[position] = False
    dead: dict[int, int] = {}
    for position, name in enumerate(ids):
        if (may_begin[position] and position < tip) or parents[position] in dead:
            dead[name] = numbers[position]
    return set(dead.values())


def _chain(ids: "array[int]", parents: "array[int]", position: int) -> Iterator[int]:
    """Walks from the tip to the root. Where a parent is missing, the event before it in the file takes its place."""
    packed, size = ids.tobytes(), ids.itemsize
    while position >= 0:
        yield position
        parent = parents[position : position + 1]
        found = packed.rfind(parent.tobytes(), 0, position * size) if parent[0] else -1
        position = found // size if found >= 0 else position - 1
