"""The `context` section of the config. The `leadline context` commands do not read it."""

from pydantic import Field

from leadline.bridges.base.config_section import Section


class ContextSettings(Section):
    prompt_tokens: int = Field(600, ge=0, le=20_000)
    """The token budget for context in a gateway agent's or the kernel's prompt. 0 leaves context out."""
    handoffs: bool = True
    """Whether a verified run of the kernel records a handoff."""
