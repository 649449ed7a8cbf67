"""Calls the model and adds its tokens and cost to the run."""

import json
from dataclasses import replace

from leadline.bridges.models.base import ModelError, ModelReply, ModelRequest, tokens_in
from leadline.kernel.loop import json_actions, prompt
from leadline.kernel.loop.active_run import ActiveRun
from leadline.kernel.loop.conversation import conversation
from leadline.kernel.tools.base import Tool

_SMALLEST_CONTEXT = 1000
_SMALL_REPLY_TOKENS = 400


def ask(active: ActiveRun, request: ModelRequest) -> ModelReply:
    reply = active.model.ask(replace(request, is_cancelled=active.is_interrupted))
    texts = [request.system, repr(request.tools), repr(request.messages), reply.text, repr(reply.calls)]
    active.run.spent.tokens += reply.tokens or sum(map(tokens_in, texts))
    active.run.spent.cost += reply.cost or 0
    return reply


def next_move(active: ActiveRun, tools: dict[str, Tool]) -> ModelReply:
    """Asks what to do next. Raises json_actions.MalformedError for a reply that is neither a call nor an answer."""
    while True:
        try:
            reply = ask(active, _request(active, tools))
            return json_actions.read(reply, tools.keys(), expected=active.mode != "native")
        except ModelError as error:
            if error.kind == "no_tools" and active.mode == "native":
                active.mode = "json"
            elif error.kind == "too_long" and active.context_tokens > _SMALLEST_CONTEXT:
                active.context_tokens //= 2
            else:
                raise


def _request(active: ActiveRun, tools: dict[str, Tool]) -> ModelRequest:
    specs = [tool.spec for tool in tools.values()]
    system = prompt.system(active, specs)
    fixed = tokens_in(system) + (tokens_in(json.dumps([vars(s) for s in specs])) if active.mode == "native" else 0)
    messages = conversation(active.run, active.steps, active.context_tokens - fixed)
    if active.mode == "native":
        return ModelRequest(system, messages, specs, on_text=active.watcher.on_text)
    request = ModelRequest(system, json_actions.as_text(messages))
    if active.mode == "small":
        return replace(request, schema=json_actions.schema(specs), max_tokens=_SMALL_REPLY_TOKENS)
    return request
