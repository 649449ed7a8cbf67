"""The slice for a gateway agent's next prompt."""

from typing import TYPE_CHECKING

from leadline.kernel.context.extension import advice

if TYPE_CHECKING:
    from leadline.plugin.app.app import App
    from leadline.plugin.app.prompt_sources import PromptRequest


def slice_for_prompt(app: "App", request: "PromptRequest") -> str:
    return advice(request.workspace, request.prompt, app.config.context.prompt_tokens) if request.workspace else ""
