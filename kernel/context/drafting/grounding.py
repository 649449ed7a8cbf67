"""Checks a proposal against its source, and checks a draft again before it becomes a fact."""

from collections.abc import Iterator
from dataclasses import replace

from leadline.bridges.base.expectation import Presence, presence
from leadline.bridges.base.secrets import MASK, mask, secrets_in
from leadline.bridges.base.text import plain
from leadline.kernel.context.drafting.drafts import FactDraft, draft_id
from leadline.kernel.context.drafting.files import ProjectFile
from leadline.kernel.context.drafting.proposals import Proposal
from leadline.kernel.context.formats.sources import lines_of, lines_place, resolve
from leadline.kernel.context.freshness.changes import digest
from leadline.kernel.context.freshness.watch import Watch

_LONGEST_FACT = 500


def grounded(file: ProjectFile, proposal: Proposal, by: str = "rules") -> FactDraft | None:
    """Returns the draft, still without a pack, or None if its quote is not in the file or it may hold a secret."""
    subject, predicate, thing = (" ".join(plain(part).split()) for part in proposal.sentence)
    quote, name = " ".join(proposal.quote.split()), draft_id(proposal.rule, file.path, proposal.about)
    draft = FactDraft(name, "", subject, predicate, thing, proposal.kind, file.path, proposal.symbol, quote, "", by)
    if not (subject and predicate and thing) or len(draft.text) > _LONGEST_FACT or quote != plain(quote):
        return None
    return next(_placed(file, draft, proposal.line), None)


def checked_again(file: ProjectFile, draft: FactDraft) -> FactDraft | None:
    """Returns the draft with today's line numbers, or None if what it cites has changed since it was drafted."""
    span = lines_of(draft.place)
    placed = _placed(file, replace(draft, place="") if span else draft, span[0] if span else 1)
    return next((each for each in placed if each.digest == draft.digest), None)


def _placed(file: ProjectFile, draft: FactDraft, line: int) -> Iterator[FactDraft]:
    """Yields the draft for each place that has its quote, nearest to the line first."""
    # The auditor would not verify a quote that stands only inside a longer word, or after "not".
    if presence(draft.quote, file.text) is Presence.DOUBTFUL:
        return
    for first, last in sorted(file.quotable.find(draft.quote), key=lambda span: (span[1] < line, abs(span[0] - line))):
        if _holds_secret(draft, "\n".join(file.outline.lines[first - 1 : last])):
            return
        # Some names, such as one with a slash, cannot be told from the path.
        is_symbol = resolve(draft.cited, {}, {}).place == draft.place and file.outline.named(draft.place)
        if draft.place and is_symbol and not lines_of(draft.place):
            yield replace(draft, digest=digest(Watch(symbols=[draft.place]), file.outline))
        elif resolve(file.path, {}, {}).path == file.path:
            yield replace(
                draft, place=lines_place(first, last), digest=digest(Watch(lines=[(first, last)]), file.outline)
            )


def _holds_secret(draft: FactDraft, source: str) -> bool:
    """A value may show as a secret only beside its label in the source, so the source is asked too."""
    written = draft.text, draft.quote, draft.object
    return any(
        MASK in text or mask(text) != text or any(each in text for each in secrets_in(source)) for text in written
    )
