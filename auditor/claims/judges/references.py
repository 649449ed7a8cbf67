"""Judges an id, a confirmation number or a source link, which only a tool or the user could have supplied."""

import re

from leadline.auditor.claims.claim import Claim
from leadline.auditor.claims.judges.case import ClaimCase, Look
from leadline.auditor.claims.judges.grounds import lack, no_claim
from leadline.auditor.claims.judges.reported_data import read_sources, unless_in_notes
from leadline.auditor.claims.topics import comparable
from leadline.auditor.records.evidence import Outcome, unverified


def judge(claim: Claim, case: ClaimCase) -> Outcome | Look:
    sources = case.once(read_sources)
    key = _key(claim.shown, is_source=claim.target.url is not None)
    if key in sources.text and re.search(rf"(?<![1-9]){re.escape(key)}(?!\d)", sources.text):
        return no_claim()
    if not sources.is_whole:
        return unverified(f"{claim.shown} is in no result that was kept, but some were cut short")
    outcome = lack(f"{claim.shown} from a tool or from the user", "nothing supplied it")
    return case.in_world(lambda origin: unless_in_notes(outcome, claim.shown, case, origin), outcome)


def _key(reference: str, *, is_source: bool) -> str:
    """Returns the part that must have been supplied. A link to new work may be put together from its id."""
    bare = re.sub(r"^https?://(?:www\.)?|(?<=.)[#?].*|^#", "", comparable(reference)).rstrip("/")
    last = bare.rpartition("/")[2]
    return bare if is_source and len(last) < 8 else last
