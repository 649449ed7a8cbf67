"""Reasons to doubt a fact, and the forms in which a fact is shown."""

import re
from collections.abc import Sequence

from leadline.bridges.base.secrets import mask_all
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.state import ContextState
from leadline.kernel.context.freshness import confirmations
from leadline.kernel.context.freshness.drift import find_drift
from leadline.kernel.context.retrieval.documents import DocumentKind
from leadline.kernel.context.retrieval.index import FactIndex, pack_of
from leadline.kernel.context.tree import ContextTree, Json

MISSING = "file missing"
_DRIFT_SECONDS = 2
_SECONDARY = re.compile(r"(?:^|[/_.-])(?:tests?|specs?|__tests__)[/_.-]|^docs/")


class Marks:
    def __init__(self, tree: ContextTree, index: FactIndex, state: ContextState) -> None:
        self._tree, self._index, self._challenged = tree, index, state.challenged
        self._contradicted = confirmations.contradicted(tree)
        self._found: dict[tuple[str, int], list[str]] = {}
        self.missing: set[str] = set()

    def of(self, fact: Fact) -> list[str]:
        if (place := (fact.route, fact.line)) not in self._found:
            doubts = {
                "challenged": fact.id in self._challenged or fact.key in self._challenged,
                "contradicted": bool(self._contradicted) and confirmations.evidence_key(fact) in self._contradicted,
                fact.row["status"]: fact.row["status"] != "active",
                "superseded": fact.row["status"] == "superseded" or self._has_successor(fact),
                "low confidence": fact.row.get("confidence") == "low",
            }
            self._found[place] = [mark for mark, applies in doubts.items() if applies]
        return self._found[place]

    def _has_successor(self, fact: Fact) -> bool:
        """`supersedes` means the fact of that ID in its own pack, if there is one."""
        if not (successors := self._index.keyed(f"supersedes {fact.id}", DocumentKind.FACT)):
            return False
        holders = {pack_of(number) for number in self._index.keyed(f"id {fact.id}", DocumentKind.FACT)}
        meant = {pack for number in successors for pack in ({pack_of(number)} & holders or holders)}
        return any(self._index.packs[pack].slug == fact.route for pack in meant)

    def add_drift(self, facts: Sequence[Fact]) -> None:
        """This asks git, so it is for the few facts that will be shown."""
        drifted = find_drift(self._tree, facts, _DRIFT_SECONDS, self._index.memo).drifted
        for fact in facts:
            if drift := drifted.get(fact.key):
                self.of(fact).extend(["drifted"] * bool(drift.changed) + [MISSING] * bool(drift.missing))
                self.missing.update(drift.missing)


def main_paths(fact: Fact, limit: int) -> list[str]:
    """Code before tests and documents."""
    return sorted(fact.paths, key=lambda path: bool(_SECONDARY.search(path)))[:limit]


def fact_json(fact: Fact, marks: list[str], *, brief: bool, route: str | None) -> Json:
    """A brief fact names its pack only if that is not `route`."""
    if brief:
        shown = {key: fact.row[key] for key in ("id", "subject", "predicate", "object")} | {
            "files": main_paths(fact, 1)
        }
        shown |= {"kind": fact.row["kind"]} if fact.row["kind"] in ("risk", "open-question") else {}
    else:
        shown = fact.row | {"files": fact.paths}
    shown |= {"route": fact.route} if fact.route != route else {}
    masked: Json = mask_all(shown | ({"marks": marks} if marks else {}))
    return masked
