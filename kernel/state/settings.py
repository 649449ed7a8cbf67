"""The `kernel` section of the configuration."""

from pydantic import Field

from leadline.bridges.base.config_section import Section, Texts


class Budget(Section):
    """Limits that are checked before every call to the model or a tool. Continuing a run grants the same again."""

    steps: int = Field(60, gt=0)
    """Tool calls and replies."""
    tokens: int = Field(1_000_000, gt=0)
    """Input and output tokens, summed over all calls."""
    cost: float = Field(5, gt=0)
    """US dollars."""
    minutes: float = Field(30, gt=0)


class Recipe(Section):
    """How to start a stdio MCP server. It runs in the sandbox, as the shell does."""

    command: str
    args: Texts = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    """A value may be written `env:NAME`."""


class KernelSettings(Section):
    budget: Budget = Field(default_factory=Budget)
    reviews: int = Field(3, gt=0)
    """Failed reviews after which a run has failed."""
    frustration: int = Field(5, gt=0)
    """Dead ends after which a run stops and asks the operator."""
    second_opinion: bool = False
    """Once the checks pass, ask the model afresh whether anything is missing. It can only fail the review."""
    suites: dict[str, str] = Field(default_factory=dict)
    """The command for a project's tests, or "none", by the project's folder. Without an entry it is looked for."""
    suite_seconds: float = Field(300, gt=0, le=3600)
    keep_days: float = Field(14, ge=0)
    """How long an ended run keeps its worktree, long output and earlier versions of files."""
    mcp_servers: dict[str, Recipe] = Field(default_factory=dict)
