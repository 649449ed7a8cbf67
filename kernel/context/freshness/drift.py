"""Finds drift: a file that a fact cites has gone, or has changed since the fact was last confirmed.

A fact is confirmed by the commit that brought its row, and by its `updated_at` and `confirmed_at`.
Content is compared, never modification times, so a fresh clone gives the same result as the original.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.git.command import GitError
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.rows import parse_time
from leadline.kernel.context.freshness import confirmations
from leadline.kernel.context.freshness.git_history import GitHistory, Memo
from leadline.kernel.context.tree import FEATURES, ContextTree

_CLOCK_SKEW = timedelta(hours=26)


@dataclass
class Drift:
    changed: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


@dataclass
class DriftReport:
    drifted: dict[str, Drift] = field(default_factory=dict)
    """The drift of each fact that has some, by `Fact.key`."""
    problem: str | None = None
    """Why git could not be asked about every fact. Facts that were not checked are left unmarked."""


def find_drift(tree: ContextTree, facts: Sequence[Fact], seconds: float = 120, memo: Memo | None = None) -> DriftReport:
    report, exists = DriftReport(), cache(tree.exists)
    cited: list[tuple[Fact, str]] = []
    for fact in facts:
        if fact.retired:
            continue
        for path, kind in {source.path: source.kind for source in fact.sources if source.path}.items():
            if not exists(path) and kind != "name":
                report.drifted.setdefault(fact.key, Drift()).missing.append(path)
            # A folder changes with any file in it, and a pack's own files change with any fact.
            elif exists(path) and not tree.is_folder(path) and not path.startswith(f"{FEATURES}/"):
                cited.append((fact, path))
    if cited:
        try:
            detector = _ChangeDetector(tree, GitHistory(tree, seconds, memo), cited)
            for fact, path in cited:
                with contextlib.suppress(LeadlineError):
                    if detector.has_changed(fact, path):
                        report.drifted.setdefault(fact.key, Drift()).changed.append(path)
        except GitError as error:
            report.problem = str(error)
    return report


class _ChangeDetector:
    def __init__(self, tree: ContextTree, history: GitHistory, cited: list[tuple[Fact, str]]) -> None:
        self._tree, self._confirmations = tree, confirmations.read_confirmations(tree)
        self._fingerprint = cache(lambda path: confirmations.fingerprint(tree, path))
        self._differs, self._last_modified = cache(history.differs), cache(history.last_modified)
        self._origins: dict[str, tuple[str, int]] = {}
        self._blobs: dict[tuple[str, str], str] = {}
        if history.head:
            files = {fact.file for fact, _ in cited}
            self._blobs = history.blobs({("HEAD", path) for path in files | {path for _, path in cited}})
            committed = {file: history.row_origins(file) for file in files if ("HEAD", file) in self._blobs}
            for fact, _ in cited:
                if origin := committed.get(fact.file, {}).get(fact.version):
                    self._origins[fact.key] = origin
            then = {(self._origins[fact.key][0], path) for fact, path in cited if fact.key in self._origins}
            self._blobs |= history.blobs(then)

    def has_changed(self, fact: Fact, path: str) -> bool:
        seen = self._confirmations.get(fact.version, {}).get(path) if self._confirmations else None
        if seen and seen == self._fingerprint(path):
            return False
        origin, now = self._origins.get(fact.key), self._blobs.get(("HEAD", path))
        then = self._blobs.get((origin[0], path)) if origin else None
        if not origin or not then:
            # The fact and the file were never committed together, so use the local confirmation or the dates.
            return bool(seen) or (bool(now) and self._last_modified(path) > self._confirmed_at(fact))
        if not self._differs(path, now or then):
            if now is None or now == then:
                return False
            confirmed = self._confirmed_at(fact, whole_day=False)
            return confirmed <= origin[1] or self._last_modified(path) >= int(confirmed)
        return self._differs(path, then)

    def _confirmed_at(self, fact: Fact, *, whole_day: bool = True) -> float:
        """Returns when the fact was last confirmed. A future date is ignored, or it would hide later changes."""
        times = [0.0]
        for text in (fact.row["updated_at"], fact.row.get("confirmed_at")):
            if (time := parse_time(text)) and time < self._tree.now() + _CLOCK_SKEW:
                times.append(time.timestamp() + (86400 if whole_day and "T" not in str(text) else 0))
        return max(times)
