"""Confirms facts, which is the only thing that clears their drift."""

import re
from collections.abc import Sequence
from dataclasses import replace

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, compact_json
from leadline.kernel.context.authoring.entries import refuse_unknown_places, write_lock
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.packs import read_corpus
from leadline.kernel.context.formats.rows import texts
from leadline.kernel.context.formats.sources import Source, resolve
from leadline.kernel.context.freshness.confirmations import save_confirmations
from leadline.kernel.context.freshness.drift import moved_lines
from leadline.kernel.context.freshness.evidence import CheckPolicy, check_evidence
from leadline.kernel.context.freshness.sealing import sealed
from leadline.kernel.context.tree import ContextTree


def confirm_facts(tree: ContextTree, names: Sequence[str], route: str | None, checks: CheckPolicy) -> Json:
    """Records that the facts hold for their sources as they are now. Refuses if one is gone or evidence fails."""
    with write_lock(tree):
        known = [fact for fact in read_corpus(tree).facts if route in (None, fact.route)]
        chosen = [_fact_to_confirm(tree, known, name) for name in dict.fromkeys(names)]
        results = check_evidence(tree, chosen, checks)
        if failed := next((result for result in results if result.verdict == "contradicted"), None):
            raise LeadlineError(f"{failed.fact.id} {failed.contradiction}")
        now, moved = stamp(tree.now()), moved_lines(tree, chosen)
        confirmed = [_renumbered(replace(fact, row=fact.row | {"confirmed_at": now}), moved) for fact in chosen]
        for fact in confirmed:
            refuse_unknown_places(tree, fact)
        confirmed = sealed(tree, confirmed)
        rewrite_rows(tree, confirmed)
        save_confirmations(tree, confirmed)
    listed = [{"route": fact.route, "id": fact.id} for fact in confirmed]
    return {"confirmed": listed, "confirmed_at": now, "evidence": [result.to_json() for result in results]}


def _fact_to_confirm(tree: ContextTree, known: list[Fact], name: str) -> Fact:
    found = [fact for fact in known if name in (fact.id, fact.key)]
    if not found:
        raise LeadlineError(f'There is no valid fact "{name}".')
    if len(found) > 1:
        raise LeadlineError(f"Several facts have the ID {name} ({', '.join(f.route for f in found)}); add --route.")
    for source in found[0].sources:
        if source.kind == "path" and not tree.exists(source.target):
            raise LeadlineError(f"{name} cites {source.target}, which does not exist; correct its source first.")
    return found[0]


def _renumbered(fact: Fact, moved: dict[tuple[str, Source], str]) -> Fact:
    """Writes where the cited lines are now, since from now on they are read against today's file."""
    new = {each: each._replace(place=moved[fact.key, each]) for each in fact.sources if (fact.key, each) in moved}
    if not new:
        return fact
    by_place = {old.cited: source.cited for old, source in new.items()}
    places = {ref: by_place.pop(resolve(ref, {}, {}).cited, ref) for ref in texts(fact.row.get("places"))}
    by_ref = {old.ref: source.cited for old, source in new.items() if old.cited in by_place}
    row = fact.row | {"src": [by_ref.get(ref, ref) for ref in fact.row["src"]]}
    row |= {"places": [*places.values()]} if places else {}
    return replace(fact, row=row, sources=tuple(new.get(source, source) for source in fact.sources))


def rewrite_rows(tree: ContextTree, changed: list[Fact]) -> None:
    contents = {file: _with_rows(tree, file, changed) for file in {fact.file for fact in changed}}
    for file, text in contents.items():
        tree.write(file, text)


def _with_rows(tree: ContextTree, file: str, changed: list[Fact]) -> str:
    """Returns the file with the changed rows replaced. Other lines, even broken ones, and line ends stay the same."""
    lines = re.split(r"(\r\n|\r|\n)", tree.read_exactly(file) or "")
    for fact in changed:
        if fact.file == file:
            lines[2 * (fact.line - 1)] = compact_json(fact.row)
    return "".join(lines)
