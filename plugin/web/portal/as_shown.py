"""Digests what a decision on an item rests on, so that a form can be refused once the item is no longer as shown."""

import hashlib

from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.incident import Incident
from leadline.auditor.records.reply import Reply
from leadline.kernel.experience.records import ExperienceRecord


def digest_of(item: object) -> str:
    return hashlib.sha256(repr(_essence(item)).encode(errors="replace")).hexdigest()[:16]


def _essence(item: object) -> object:
    """Leaves out what every audit changes. The time of making tells records apart after a restore reuses a number."""
    match item:
        case Incident():
            return item.id, item.opened_at, item.request, item.request and item.detail
        case Hypothesis():
            terms = item.goal, item.hypothesis, item.falsifier, [piece.id for piece in item.acceptance]
            return item.id, item.created_at, item.shown_status, terms
        case Reply():
            return item.id, item.at, item.second_text
        case ExperienceRecord():
            return item.id, item.title
    return item
