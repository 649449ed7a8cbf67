"""The settings that limit what checks may run and fetch."""

from typing import Literal

from pydantic import Field, field_validator

from leadline.bridges.base.config_section import Section, Texts


class CommandSettings(Section):
    sandbox: Literal["auto", "bubblewrap", "landlock", "sandbox-exec", "off"] = "auto"
    """`auto` takes the best that works here. `off` runs commands with Leadline's own rights."""
    allow: Texts = Field(default_factory=list)
    """The commands that may run when no sandbox works."""
    network: bool = True
    recheck_hours: float = Field(24, ge=0, le=24 * 3660)
    """Commands cost time and may act, so an audit repeats one only after this long."""

    @field_validator("sandbox", mode="before")
    @classmethod
    def _read_switch(cls, value: object) -> object:
        spelling = str(value).strip().lower()
        return {"false": "off", "true": "auto", "on": "auto", "bwrap": "bubblewrap"}.get(spelling, spelling)


class UrlSettings(Section):
    allow_private: bool = True
    """Whether loopback and private ranges may be fetched. Link-local and metadata addresses never are."""
    timeout_seconds: float = Field(10, gt=0, le=300)
