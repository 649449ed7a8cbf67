"""What goes into a gateway agent's next prompt, beside its briefing. A new source is one row."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from leadline.auditor.records.circles import OPERATORS
from leadline.bridges.base.secrets import mask
from leadline.plugin.app.app import App
from leadline.plugin.app.context_slice import slice_for_prompt
from leadline.plugin.app.learning import recall_for_prompt

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PromptRequest:
    agent: str
    workspace: Path | None
    prompt: str
    """What the user has just said."""
    session: str
    circle: str = OPERATORS
    is_incognito: bool = False
    """Nothing of it may reach the disk."""


SOURCES: list[Callable[[App, PromptRequest], str]] = [
    slice_for_prompt,
    recall_for_prompt,
]
"""Each answers within milliseconds, and with nothing when it has nothing to say."""


def gather(app: App, request: PromptRequest) -> list[str]:
    """One text for each source. A source that fails is silent, and does not take the others with it."""
    texts = []
    for source in SOURCES:
        try:
            texts.append(mask(source(app, request)))
        except Exception:
            log.exception("A source of prompt context failed")
            texts.append("")
    return texts
