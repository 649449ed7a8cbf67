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
from leadline.kernel.context.freshness.confirmations import MAX_SOURCE_BYTES, Confirmations, is_text_source
from leadline.kernel.context.freshness.git_history import GitHistory, Memo, no_memo
from leadline.kernel.context.freshness.seals import FileSeal, seals_of
from leadline.kernel.context.tree import FEATURES, ContextTree, as_text

if TYPE_CHECKING:
    from leadline.bridges.source_code.outline import Outline

_RULES = 2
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


def without_history(tree: ContextTree, facts: Sequence[Fact]) -> list[Fact]:
    """Returns the facts that have no seal for some file, and are older than the history of this shallow clone."""

    def lacks_seal(fact: Fact) -> bool:
        return any(_is_compared(tree, path) for path in set(fact.paths) - seals_of(fact).keys())

    history, local = GitHistory(tree, 120), Confirmations(tree)
    # `find_drift` reports it if git cannot be asked.
    with contextlib.suppress(GitError):
        if oldest := history.cut_off_at():
            unsealed = [fact for fact in facts if not fact.retired and lacks_seal(fact) and not local.of(fact)]
            return [fact for fact in unsealed if (origin := history.origin_of(fact)) and origin.commit in oldest]
    return []


def _is_compared(tree: ContextTree, path: str) -> bool:
    """A folder changes with any file in it, and a pack's own files change with any fact."""
    return tree.exists(path) and not tree.is_folder(path) and not path.startswith(f"{FEATURES}/")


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
        seals = seals_of(confirmed)
        for path in dict.fromkeys((*confirmed.paths, *fact.paths, *seals)):
            if path in seals and path not in confirmed.paths:
                if seals[path].content != self._baselines.content_id(path):
                    found[path] = ["@@ the file was cited when the fact was confirmed, and has changed or gone"]
            elif path not in fact.paths and not self._tree.exists(path):
                is_file = any(source.path == path and source.kind != "name" for source in confirmed.sources)
                found |= {path: ["@@ the file was cited when the fact was confirmed, and is gone"]} if is_file else {}
            elif _is_compared(self._tree, path):
                try:
                    diff = self._diff_since(confirmed, fact, path, seals.get(path))
                except GitError:
                    raise
                except LeadlineError:
                    continue
                found |= {path: diff} if diff else {}
        return found

    def _diff_since(self, confirmed: Fact, fact: Fact, path: str, seal: FileSeal | None) -> list[str]:
        if seal and self._baselines.content_id(path) in (seal.content, None):
            return []
        if seal and (then := self._baselines.sealed(fact, path, seal)):
            return self._diff(confirmed, fact, path, then)
        if seal and self._holds(seal, confirmed, path):
            return []
        # With a seal, history only illustrates what the digest has decided.
        diff = self._diff(confirmed, fact, path, then) if (then := self._baselines.of(fact, path)) else []
        return diff or ["@@ no diff: this clone lacks the file as it was when the fact was confirmed"] * bool(seal)

    def _holds(self, seal: FileSeal, fact: Fact, path: str) -> bool:
        def check() -> bool:
            from leadline.kernel.context.freshness.sealing import holds

            self._history.check_time()
            return bool(seal.digest and (now := self._outline_now(path)) and holds(seal, fact, path, now))

        inputs = _RULES, self._baselines.content_id(path), claim_of(fact.row), fact.sources
        return bool(self._memo(f"seal {fact.key} {path}", hashlib.sha256(ascii(inputs).encode()).hexdigest(), check))

    def _outline_now(self, path: str) -> "Outline | None":
        raw = self._tree.read_bytes(path)
        return _outline(path, as_text(raw)) if raw is not None and is_text_source(raw) else None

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
        from leadline.kernel.context.freshness.sealing import places_now

        confirmed, found = self._baselines.as_confirmed(fact), dict[Source, str]()
        for source in set(fact.sources) & set(confirmed.sources):
            if not (path := source.path) or not (span := lines_of(source.place)):
                continue
            if (seal := seals_of(confirmed).get(path)) and seal.content == self._baselines.content_id(path):
                continue
            then = self._baselines.sealed(fact, path, seal) if seal else None
            outline = self._outline_now(path) if seal and not then else None
            if seal and outline and (places := places_now(seal, confirmed, path, outline).get(source)):
                found |= {source: places[0]} if lines_of(places[0]) != span else {}
            elif (then := then or self._baselines.of(fact, path)) and (both := self._outlined(path, then)):
                if span[0] > len(both[0].lines):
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
