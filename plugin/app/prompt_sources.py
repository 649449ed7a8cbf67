"""Gathers the text that goes into an agent's next prompt, beside its briefing. A new source is one row.

A hook may run this in a process of its own, so a source is imported only once it has something to read.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from leadline.auditor.records.circles import OPERATORS, for_prompts
from leadline.bridges.base.secrets import mask
from leadline.kernel.context.tree import CONTEXT
from leadline.plugin.app.app import App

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
    """Whether nothing of this conversation may reach the disk."""


def slice_for_prompt(app: App, request: PromptRequest) -> str:
    if not request.workspace or not (request.workspace / CONTEXT).exists():
        return ""
    from leadline.kernel.context.extension import advice

    return advice(request.workspace, request.prompt, app.config.context.prompt_tokens)


def recall_for_prompt(app: App, request: PromptRequest) -> str:
    # Recall by meaning would keep the prompt's vector on disk.
    if request.is_incognito or not (app.home / "body").exists():
        return ""
    from leadline.kernel.experience.learning import claim_lessons
    from leadline.kernel.experience.recall.log import RecallEntry
    from leadline.plugin.app.experience_access import experience_of

    experience, sight = experience_of(app, request.agent), for_prompts(request.circle)
    if lessons := experience.recall.general():
        from leadline.auditor.claims.readers.request import read_request

        lessons = claim_lessons.relevant_to(lessons, read_request(request.prompt).possible_acts)
    recalled = experience.recall.recall(request.prompt, app.config.experience.recall_tokens, sight=sight, first=lessons)
    experience.recall_log.add(RecallEntry(experience.store.clock(), request.session, recalled.ids))
    return recalled.text


SOURCES: list[Callable[[App, PromptRequest], str]] = [slice_for_prompt, recall_for_prompt]
"""Each source must be quick, since the prompt waits. It returns an empty text if it has nothing to add."""


def gather(app: App, request: PromptRequest, on_fault: Callable[[Exception], object] | None = None) -> list[str]:
    """Returns one text for each source. A source that fails gives an empty text, and the others still run."""
    texts = []
    for source in SOURCES:
        try:
            texts.append(mask(source(app, request)))
        except Exception as error:
            log.exception("A source of prompt context failed")
            if on_fault:
                on_fault(error)
            texts.append("")
    return texts
