"""The `context` section of the config. `leadline context` itself reads none."""

from pydantic import Field

from leadline.bridges.base.config_section import Section


class ContextSettings(Section):
    prompt_tokens: int = Field(600, ge=0, le=20_000)
    """The budget of the slice in a gateway agent's or the kernel's prompt. 0 leaves it out."""
    handoffs: bool = True
    """Whether a verified run of the kernel records a handoff."""
