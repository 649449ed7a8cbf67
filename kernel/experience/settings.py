"""The `experience` section of the configuration."""

from typing import Literal

from pydantic import Field

from leadline.bridges.base.config_section import Section


class ExperienceSettings(Section):
    learn: bool = True
    recall_tokens: int = Field(400, ge=0, le=20_000)
    """The most that recall adds to a prompt. 0 switches recall off."""
    embeddings: Literal["provider", "local", "off"] = "provider"
    """`provider` takes effect in kernel runs, if the agent's provider names an embedding model."""
    min_similarity: float = Field(0.45, gt=0, le=1)
    """The lowest cosine similarity at which embeddings alone make a record related to a task."""
    dream_after_idle_minutes: float = Field(10, ge=0, le=60 * 24 * 366)
    dream_with_model: bool = True
