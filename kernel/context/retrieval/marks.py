"""Marks the facts that should be doubted, such as challenged or drifted ones, and formats a fact as JSON."""

import re
from collections.abc import Sequence

from leadline.bridges.base.files import Json
from leadline.bridges.base.secrets import mask_all
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.state import ContextState
from leadline.kernel.context.freshness import confirmations
from leadline.kernel.context.freshness.drift import find_drift
from leadline.kernel.context.retrieval.documents import DocumentKind
from leadline.kernel.context.retrieval.index import FactIndex, pack_of
from leadline.kernel.context.tree import ContextTree

MISSING = "file missing"
MOST_FILES = 5
_DRIFT_SECONDS = 2
_SECONDARY = re.compile(r"(?:^|[/_.-])(?:tests?|specs?|__tests__)[/_.-]|^docs/")


class Marks:
    def __init__(self, tree: ContextTree, index: FactIndex, state: ContextState) -> None:
        self._tree, self._index, self._state = tree, index, state
        self._contradicted = confirmations.read_contradicted(tree)
        self._found: dict[tuple[str, int], list[str]] = {}
        self.missing: set[str] = set()

    def of(self, fact: Fact) -> list[str]:
        if (place := (fact.route, fact.line)) not in self._found:
            doubts = {
                "challenged": self._state.challenger_of(fact),
                "contradicted": bool(self._contradicted) and confirmations.evidence_key(fact) in self._contradicted,
                fact.row["status"]: fact.row["status"] != "active",
                "superseded": fact.row["status"] == "superseded" or self._has_successor(fact),
                "low confidence": fact.row.get("confidence") == "low",
            }
            self._found[place] = [mark for mark, applies in doubts.items() if applies]
        return self._found[place]

    def _has_successor(self, fact: Fact) -> bool:
        """Tells whether a fact supersedes this one. An ID in `supersedes` is looked up in its own pack first."""
        if not (successors := self._index.with_key(f"supersedes {fact.id}", DocumentKind.FACT)):
            return False
        packs = {pack_of(number) for number in self._index.with_key(f"id {fact.id}", DocumentKind.FACT)}
        meant = {pack for number in successors for pack in ({pack_of(number)} & packs or packs)}
        return any(self._index.packs[pack].slug == fact.route for pack in meant)

    def add_drift(self, facts: Sequence[Fact]) -> None:
        """Adds the marks for drift. This asks git, so call it only with the few facts that will be shown."""
        drifted = find_drift(self._tree, facts, _DRIFT_SECONDS, self._index.memo).drifted
        for fact in facts:
            if drift := drifted.get(fact.key):
                self.of(fact).extend(["drifted"] * bool(drift.changed) + [MISSING] * bool(drift.missing))
                self.missing.update(drift.missing)


def main_paths(fact: Fact, limit: int) -> list[str]:
    """Returns the first `limit` files that the fact cites, with code before tests and documents."""
    return sorted(fact.paths, key=lambda path: bool(_SECONDARY.search(path)))[:limit]


def fact_json(fact: Fact, marks: list[str], *, brief: bool, route: str | None, part: Fact | None = None) -> Json:
    """Formats a fact in full or in brief, or else its `part`. It names its pack only if that is not `route`."""
    if brief or part:
        shown = {key: (part or fact).row[key] for key in ("id", "subject", "predicate", "object")}
        shown["files"] = main_paths(part or fact, 1 if brief else MOST_FILES)
        shown |= {"kind": fact.row["kind"]} if fact.row["kind"] in ("risk", "open-question") else {}
        shown |= {"partial": True} if part else {}
    else:
        shown = {key: value for key, value in fact.row.items() if key != "watched"} | {"files": fact.paths}
    shown |= {"route": fact.route} if fact.route != route else {}
    masked: Json = mask_all(shown | ({"marks": marks} if marks else {}))
    return masked
