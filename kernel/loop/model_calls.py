"""Asking the model, and paying for it."""

import json
from dataclasses import replace

from leadline.bridges.models.base import ModelError, ModelReply, ModelRequest, tokens_in
from leadline.kernel.loop import json_actions, prompt
from leadline.kernel.loop.conversation import conversation
from leadline.kernel.tools.base import Tool
from leadline.kernel.workspace.active_run import ActiveRun

_SMALLEST_CONTEXT = 1000
_SMALL_REPLY_TOKENS = 400


def ask(work: ActiveRun, request: ModelRequest) -> ModelReply:
    reply = work.model.ask(replace(request, is_cancelled=work.is_interrupted))
    texts = [request.system, repr(request.tools), repr(request.messages), reply.text, repr(reply.calls)]
    work.run.spent.tokens += reply.tokens or sum(map(tokens_in, texts))
    work.run.spent.cost += reply.cost or 0
    return reply


def next_move(work: ActiveRun, tools: dict[str, Tool]) -> ModelReply:
    """Raises json_actions.MalformedError for a reply that is neither a call nor an answer."""
    while True:
        try:
            return json_actions.read(ask(work, _request(work, tools)), tools.keys(), expected=work.mode != "native")
        except ModelError as error:
            if error.kind == "no_tools" and work.mode == "native":
                work.mode = "json"
            elif error.kind == "too_long" and work.context_tokens > _SMALLEST_CONTEXT:
                work.context_tokens //= 2
            else:
                raise


def _request(work: ActiveRun, tools: dict[str, Tool]) -> ModelRequest:
    specs = [tool.spec for tool in tools.values()]
    system = prompt.system(work, specs)
    fixed = tokens_in(system) + (tokens_in(json.dumps([vars(s) for s in specs])) if work.mode == "native" else 0)
    messages = conversation(work, work.context_tokens - fixed)
    if work.mode == "native":
        return ModelRequest(system, messages, specs, on_text=work.watcher.on_text)
    request = ModelRequest(system, json_actions.as_text(messages))
    if work.mode == "small":
        return replace(request, schema=json_actions.schema(specs), max_tokens=_SMALL_REPLY_TOKENS)
    return request
