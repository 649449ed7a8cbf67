"""Finds drift: what a fact cites has gone, or has changed in more than comments and layout since it was confirmed."""

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import MASK, mask
from leadline.bridges.git.command import GitError
from leadline.kernel.context.formats.facts import Fact, claim_of
from leadline.kernel.context.formats.sources import Source, lines_of, lines_place
from leadline.kernel.context.freshness.baselines import Baseline, Baselines
from leadline.kernel.context.freshness.confirmations import MAX_SOURCE_BYTES, is_text_source
from leadline.kernel.context.freshness.git_history import GitHistory, Memo, no_memo
from leadline.kernel.context.tree import FEATURES, ContextTree, as_text

if TYPE_CHECKING:
    from leadline.bridges.source_code.outline import Outline

_RULES = 1
"""Raise this when the same two files could give another result, so that cached results are dropped."""


@dataclass
class Drift:
    changed: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    diffs: dict[str, list[str]] = field(default_factory=dict)
    """The lines of a short diff for each changed file, with secrets masked."""


@dataclass
class DriftReport:
    drifted: dict[str, Drift] = field(default_factory=dict)
    """The drift of each fact that has some, by `Fact.key`."""
    problem: str | None = None
    """Why git could not be asked about every fact. Facts that were not checked are left unmarked."""


def find_drift(tree: ContextTree, facts: Sequence[Fact], seconds: float = 120, memo: Memo | None = None) -> DriftReport:
    report, in_force = DriftReport(), [fact for fact in facts if not fact.retired]
    for fact in in_force:
        kinds = {source.path: source.kind for source in fact.sources if source.path}
        if missing := [path for path, kind in kinds.items() if kind != "name" and not tree.exists(path)]:
            report.drifted[fact.key] = Drift(missing=missing)
    try:
        comparer = _Comparer(tree, in_force, seconds, memo or no_memo)
        for fact in in_force:
            if diffs := comparer.diffs(fact):
                drift = report.drifted.setdefault(fact.key, Drift())
                drift.changed, drift.diffs = [*diffs], diffs
    except GitError as error:
        report.problem = str(error)
    return report


def moved_lines(tree: ContextTree, facts: Sequence[Fact]) -> dict[tuple[str, Source], str]:
    """Maps a fact's key and a source that cites lines to the place where those lines are now, if they have moved."""
    citing = [fact for fact in facts if any(lines_of(source.place) for source in fact.sources)]
    try:
        comparer = _Comparer(tree, citing, 120, no_memo)
        return {(fact.key, source): place for fact in citing for source, place in comparer.moved(fact).items()}
    except GitError as error:
        raise LeadlineError(f"Cannot follow the cited lines: {error}.") from None


class _Comparer:
    def __init__(self, tree: ContextTree, facts: Sequence[Fact], seconds: float, memo: Memo) -> None:
        self._tree, self._memo, self._history = tree, memo, GitHistory(tree, seconds, memo)
        self._baselines = Baselines(tree, self._history, facts)
        self._outlines: dict[tuple[str, str], tuple[Outline, Outline] | None] = {}

    def diffs(self, fact: Fact) -> dict[str, list[str]]:
        """Checks the fact both as it was confirmed and as it reads now, so that no edit of its row hides a change."""
        confirmed, found = self._baselines.as_confirmed(fact), dict[str, list[str]]()
        for path in dict.fromkeys((*confirmed.paths, *fact.paths)):
            if path not in fact.paths and not self._tree.exists(path):
                is_file = any(source.path == path and source.kind != "name" for source in confirmed.sources)
                found |= {path: ["@@ the file was cited when the fact was confirmed, and is gone"]} if is_file else {}
            # A folder changes with any file in it, and a pack's own files change with any fact.
            elif self._tree.exists(path) and not self._tree.is_folder(path) and not path.startswith(f"{FEATURES}/"):
                with contextlib.suppress(LeadlineError):
                    if (then := self._baselines.of(fact, path)) and (diff := self._diff(confirmed, fact, path, then)):
                        found[path] = diff
        return found

    def _diff(self, confirmed: Fact, fact: Fact, path: str, then: Baseline) -> list[str]:
        # Line numbers that were written since then say nothing about the file as it was.
        sources = (s if s in confirmed.sources or not lines_of(s.place) else s._replace(place="") for s in fact.sources)
        readings = [confirmed] if confirmed is fact else [confirmed, replace(fact, sources=tuple(sources))]
        readings = [each for each in readings if path in each.paths]
        inputs = _RULES, then.id, self._baselines.fingerprint(path), [(claim_of(f.row), f.sources) for f in readings]

        def compare() -> list[str]:
            from leadline.kernel.context.freshness.changes import changes
            from leadline.kernel.context.freshness.watch import watch_of

            self._history.check_time()
            if not (both := self._outlined(path, then)):
                return [f"@@ no diff: it is binary, over {MAX_SOURCE_BYTES // 2**20} MiB, or was not kept as it was"]
            return next(filter(None, (changes(watch_of(each, path, both[0]), *both) for each in readings)), [])

        try:
            stamp = hashlib.sha256(ascii(inputs).encode()).hexdigest()
            return list(self._memo(f"drift {fact.key} {path}", stamp, compare))
        except GitError as error:
            # The file did change, so the doubt stands.
            return [f"@@ no diff: {error}"]

    def moved(self, fact: Fact) -> dict[Source, str]:
        from leadline.kernel.context.freshness.changes import followed

        found: dict[Source, str] = {}
        for source in set(fact.sources) & set(self._baselines.as_confirmed(fact).sources):
            if source.path and (span := lines_of(source.place)) and (then := self._baselines.of(fact, source.path)):
                if not (both := self._outlined(source.path, then)) or span[0] > len(both[0].lines):
                    continue
                if not (now := followed(span, *both)):
                    raise LeadlineError(f"{fact.id} cites {source.cited}, which is gone; correct its source first.")
                found |= {source: lines_place(*now)} if now != span else {}
        return found

    def _outlined(self, path: str, then: Baseline) -> "tuple[Outline, Outline] | None":
        if (path, then.id) not in self._outlines:
            old, new, both = then.read(), self._tree.read_bytes(path), None
            if old is not None and new is not None and is_text_source(old) and is_text_source(new):
                before, after = as_text(old), as_text(new)
                # A local copy has its secrets masked.
                both = _outline(path, before), _outline(path, mask(after) if then.is_copy and MASK in before else after)
            self._outlines[path, then.id] = both
        return self._outlines[path, then.id]


@lru_cache(maxsize=16)
def _outline(path: str, text: str) -> "Outline":
    from leadline.bridges.source_code.languages import read_outline

    return read_outline(path, text)
