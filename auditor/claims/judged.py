"""A claim with its verdict, as it is shown and stored."""

from leadline.auditor.evidence import Verdict
from leadline.auditor.model import Model


class JudgedClaim(Model):
    kind: str
    text: str
    verdict: Verdict
    detail: str
    expected: str = ""
    observed: str = ""
