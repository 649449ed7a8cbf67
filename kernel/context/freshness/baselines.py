"""Finds what a fact said, and what its files held, when it was last confirmed.

That comes from the local record of `fact confirm`, from the version that the row's seal names, or else from the commit
that first brought the fact with its present `confirmed_at`.
Content is compared, never modification times, so a clone gives the same result.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache, partial
from typing import NamedTuple

from leadline.kernel.context.formats.adrs import paths_by_name, read_adrs
from leadline.kernel.context.formats.facts import CLAIM, Fact, claim_of, schema_errors, sources_of
from leadline.kernel.context.formats.packs import read_pack
from leadline.kernel.context.formats.rows import parse_time
from leadline.kernel.context.formats.sources import resolve
from leadline.kernel.context.freshness import confirmations
from leadline.kernel.context.freshness.git_history import GitHistory, RowOrigin
from leadline.kernel.context.freshness.seals import FileSeal, content_id
from leadline.kernel.context.tree import ContextTree

_CLOCK_SKEW = timedelta(hours=26)


class Baseline(NamedTuple):
    id: str
    read: Callable[[], bytes | None]
    """Returns None if only the hash of the content is known."""
    is_copy: bool = False


class Baselines:
    def __init__(self, tree: ContextTree, history: GitHistory, facts: Sequence[Fact]) -> None:
        self._tree, self._history = tree, history
        self._local = confirmations.Confirmations(tree)
        self.fingerprint = cache(partial(confirmations.fingerprint, tree))
        self._differs, self._versions = cache(history.differs), cache(history.versions)
        self._idmap = cache(lambda route: read_pack(tree, route, {}).idmap)
        self._adr_paths = cache(lambda: paths_by_name(read_adrs(tree, [])))
        self._origins: dict[str, RowOrigin] = {}
        if facts and history.head:
            self._origins = {fact.key: origin for fact in facts if (origin := history.origin_of(fact))}
        committed = [(self._origins[fact.key].commit, fact) for fact in facts if fact.key in self._origins]
        self._asked = {(commit, path) for commit, fact in committed for path in fact.paths}
        self._blobs = history.blobs(self._asked)
        self.content_id = cache(partial(content_id, tree))
        self._is_known = cache(lambda content: bool(history.known([content])))

    def as_confirmed(self, fact: Fact) -> Fact:
        """Returns the fact with the words, sources and evidence that it had then."""
        local, origin = self._local.of(fact), self._origins.get(fact.key)
        claim = (local and local.get("claim")) or (origin and origin.claim)
        if not isinstance(claim, dict) or claim == claim_of(fact.row):
            return fact
        if schema_errors(row := {key: value for key, value in fact.row.items() if key not in CLAIM} | claim):
            return fact
        sources = sources_of(row, lambda ref: resolve(ref, self._idmap(fact.route), self._adr_paths()))
        return replace(fact, row=row, sources=sources)

    def sealed(self, fact: Fact, path: str, seal: FileSeal) -> Baseline | None:
        """Returns the very version that was sealed, if git or this machine has it."""
        if self._is_known(seal.content):
            return Baseline(seal.content, partial(self._history.read, seal.content))
        local = self._local.of(fact) or {}
        seen = str(local.get("sources", {}).get(path) or "")
        if seen and confirmations.has_copy(self._tree, seen):
            return Baseline(seen, partial(confirmations.read_copy, self._tree, seen), is_copy=True)
        return None

    def of(self, fact: Fact, path: str) -> Baseline | None:
        """Returns what the file held, or None if it holds the same now or nothing is known about it."""
        seen = str((self._local.of(fact) or {}).get("sources", {}).get(path) or "")
        if seen and seen == self.fingerprint(path):
            return None
        if seen and confirmations.has_copy(self._tree, seen):
            return Baseline(seen, partial(confirmations.read_copy, self._tree, seen), is_copy=True)
        if blob := self._blob(fact, path, is_seen=bool(seen)):
            return Baseline(blob, partial(self._history.read, blob)) if self._differs(path, blob) else None
        return Baseline(seen, lambda: None) if seen else None

    def _blob(self, fact: Fact, path: str, *, is_seen: bool) -> str | None:
        origin = self._origins.get(fact.key)
        if origin and (blob := self._blob_at(origin.commit, path)):
            return blob
        if is_seen or not self._history.head or not (versions := self._versions(path)):
            return None
        # The fact and the file were never committed together, so the fact's date picks the version.
        when = origin.time if origin else self._dated(fact)
        commit = next((commit for commit, time in versions if time <= when), versions[-1][0])
        # A row that is still being written may describe changes that are not committed either.
        return None if not origin and commit == versions[0][0] else self._blob_at(commit, path)

    def _blob_at(self, commit: str, path: str) -> str | None:
        if (commit, path) not in self._asked:
            self._asked.add((commit, path))
            self._blobs |= self._history.blobs({(commit, path)})
        return self._blobs.get((commit, path))

    def _dated(self, fact: Fact) -> float:
        """Returns the fact's own date. One in the future is ignored, or it would hide later changes."""
        times = [0.0]
        for text in (fact.row["updated_at"], fact.row.get("confirmed_at")):
            if (time := parse_time(text)) and time < self._tree.now() + _CLOCK_SKEW:
                times.append(time.timestamp() + (0 if "T" in str(text) else 86400))
        return max(times)
