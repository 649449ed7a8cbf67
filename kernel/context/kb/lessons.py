"""Queues lessons in the outbox, and converts them to cq proposals."""

import hashlib
from dataclasses import asdict, dataclass

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, indented_json
from leadline.kernel.context.formats.facts import CONFIDENCES
from leadline.kernel.context.formats.rows import is_text, one_of
from leadline.kernel.context.kb import settings
from leadline.kernel.context.kb.leak_screen import find_leaks
from leadline.kernel.context.tree import SETTINGS, ContextTree

OUTBOX = f"{SETTINGS}/shared-kb/outbox"
KINDS = ("lesson", "anti_pattern", "decision_pattern")
MAX_DOMAINS, MAX_DOMAIN_LENGTH = 16, 64
_LIMITS = {"summary": 500, "detail": 8000, "action": 2000}
"""The limits in cq's schema. Its server accepts more, but its own clients then cannot read the unit."""
_SENT_AS = {"summary": "the title", "detail": "the problem, reasons and conditions", "action": "the recommendation"}


@dataclass(frozen=True)
class LessonDraft:
    kind: str
    title: str
    problem: str
    applies_when: list[str]
    recommendation: str
    why: str
    avoid_when: list[str]
    confidence: str
    tags: list[str]


def propose(tree: ContextTree, draft: LessonDraft, *, dry_run: bool = False) -> Json:
    """Queues the lesson. Nothing is sent."""
    settings.require(tree, "preview-only", "proposing a lesson")
    kind, confidence = one_of("--kind", draft.kind, KINDS), one_of("--confidence", draft.confidence, CONFIDENCES)
    fields = asdict(draft) | {"kind": kind, "confidence": confidence}
    now, digest = stamp(tree.now()), hashlib.sha256(ascii(fields).encode()).hexdigest()[:8]
    tags = fields.pop("tags")
    lesson_id = f"lesson-{now[:10].replace('-', '')}-{digest}"
    lesson = {"id": lesson_id, "kind": fields["kind"], "status": "submitted"} | fields
    lesson |= {"evidence": {"source_type": "community_report", "count": 1}, "tags": tags, "updated_at": now}
    as_proposal(lesson, "validator")
    if dry_run:
        return {"lesson": lesson}
    waiting = [name for name in tree.names_in(OUTBOX) if f"-{digest}.json" in name]
    path = f"{OUTBOX}/{waiting[0] if waiting else lesson['id'] + '.json'}"
    tree.write(path, indented_json(lesson))
    return {"lesson": lesson, "outbox": path}


def as_proposal(lesson: Json, created_by: str) -> Json:
    """Builds the request for cq. Refuses a lesson that is incomplete, too long or holds anything private."""
    lacking = [key for key in ("id", "title", "problem", "recommendation", "why") if not is_text(lesson.get(key))]
    for key in ("applies_when", "avoid_when", "tags"):
        lacking += [] if isinstance(items := lesson.get(key), list) and items and all(map(is_text, items)) else [key]
    if lacking:
        raise LeadlineError(f"The lesson needs text in: {', '.join(lacking)}.")
    evidence = lesson["evidence"] if isinstance(lesson.get("evidence"), dict) else {}
    count = evidence["count"] if type(evidence.get("count")) is int else 1
    detail = [
        lesson["problem"],
        f"Why: {lesson['why']}",
        f"Applies when: {'; '.join(lesson['applies_when'])}",
        f"Avoid when: {'; '.join(lesson['avoid_when'])}",
        f"Provenance: {lesson['id']}, community_report, count {count}",
    ]
    insight = {"summary": lesson["title"], "detail": "\n\n".join(detail), "action": lesson["recommendation"]}
    for key, limit in _LIMITS.items():
        if len(insight[key]) > limit:
            raise LeadlineError(
                f"cq takes {limit:,} characters for {_SENT_AS[key]}, and this has {len(insight[key]):,}."
            )
    provenance = {"tool": "leadline", "evidence_class": "community_report", "observations": count}
    proposal = {"domains": as_domains(lesson["tags"]), "insight": insight}
    proposal |= {"extensions": {"leadline:provenance": provenance}, "created_by": created_by[:256]}
    sent = ("title", "problem", "applies_when", "recommendation", "why", "avoid_when", "tags")
    # The lesson's own fields first, so that the message names one that the user knows.
    refuse_private({key: lesson[key] for key in sent})
    refuse_private(proposal)
    return proposal


def as_domains(tags: list[str]) -> list[str]:
    domains = list(dict.fromkeys(tag.strip().lower() for tag in tags))
    if len(domains) > MAX_DOMAINS or any(len(domain) > MAX_DOMAIN_LENGTH for domain in domains):
        raise LeadlineError(f"cq takes at most {MAX_DOMAINS} tags or domains, of {MAX_DOMAIN_LENGTH} characters each.")
    return domains


def refuse_private(outgoing: Json) -> None:
    if found := list(dict.fromkeys(find_leaks(outgoing))):
        raise LeadlineError(f"This may not be shared: {'; '.join(found)}. Say it in general terms.")
