"""The `Tool`, its arguments and its result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from leadline.bridges.base.document import Json
from leadline.bridges.base.key_matching import respell
from leadline.bridges.models.base import ToolSpec
from leadline.kernel.workspace.run_workspace import RunWorkspace

A = TypeVar("A", bound="Arguments")
_USUAL_MISNAMES = {"cmd": "command", "file": "path", "filepath": "path", "filename": "path"}


class Arguments(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


@dataclass(frozen=True)
class ToolResult:
    text: str
    """The kernel masks its secrets, and moves it to a file if it is long."""
    failed: bool = False
    exit_code: int | None = None
    changed_elsewhere: bool = False
    """It may have changed what the workspace does not show, so calls that failed before are worth another try."""


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[Json, RunWorkspace], ToolResult]
    """May raise LeadlineError, OSError or ValidationError, which the model is shown."""
    group: Callable[[Json], str | None]
    """Returns the call's tool group, which is closed after repeated failures. A call with None is never closed."""
    acts: Callable[[Json], bool]
    """Returns whether the call may change something. How things stand is noted before it."""

    @classmethod
    def of(
        cls,
        name: str,
        description: str,
        arguments: type[A],
        run: Callable[[A, RunWorkspace], ToolResult],
        *,
        group: str | None = None,
        acts: bool = False,
    ) -> Self:
        def parse_and_run(sent: Json, workspace: RunWorkspace) -> ToolResult:
            names = list(arguments.model_fields)
            aliases = {alias: name for alias, name in _USUAL_MISNAMES.items() if name in names}
            known = {key: value for key, value in respell(sent, names, aliases)[0].items() if value is not None}
            return run(arguments.model_validate(known), workspace)

        spec = ToolSpec(name, description, _drop_titles(arguments.model_json_schema()))
        return cls(spec, parse_and_run, lambda _: group, lambda _: acts)


def _drop_titles(schema: Any) -> Any:
    """Removes the titles from a JSON schema, as they would only cost tokens."""
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if not (key == "title" and isinstance(value, str))}
    return {key: _drop_titles(value) for key, value in kept.items()}
