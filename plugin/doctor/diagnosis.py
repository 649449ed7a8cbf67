"""One line of the doctor's report."""

from typing import Literal

from leadline.bridges.base.document import Document
from leadline.bridges.base.secrets import mask

RUN_SETUP = "Run `leadline setup openclaw`, then restart the gateway."


class Diagnosis(Document):
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    fix: str | None = None


def fine(name: str, detail: str) -> Diagnosis:
    return Diagnosis(name=name, status="ok", detail=mask(detail))


def warning(name: str, detail: str, fix: str) -> Diagnosis:
    """Reports a problem that leaves the rest of Leadline working."""
    return Diagnosis(name=name, status="warning", detail=mask(detail), fix=fix)


def failed(name: str, detail: str, fix: str) -> Diagnosis:
    return Diagnosis(name=name, status="failed", detail=mask(detail), fix=fix)
