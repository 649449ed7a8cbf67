"""The gateway's own model, reached over the link. It takes only text, so it calls tools by writing JSON."""

import contextlib
import re
import secrets
from collections.abc import Callable
from typing import Any

from leadline.bridges.base.deadline import CancelledError, unless_cancelled
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import one_line
from leadline.bridges.channels.channel import NOT_CONNECTED
from leadline.bridges.models.base import Model, ModelError, ModelReply, ModelRequest
from leadline.plugin.hosts.openclaw.link import GatewayLink, LinkError

_ANSWER_SECONDS, _CANCEL_SECONDS = 600, 2
_LASTING = re.compile(r"\b40[0134]\b|unauthori[sz]ed|not.authorized|api key|billing|quota|this shim cannot", re.I)
_TOO_LONG = re.compile(r"context.{0,20}(?:length|window|overflow)|too (?:long|large)", re.I)


class GatewayModel(Model):
    name = "gateway"
    mode = "json"

    def __init__(self, link: Callable[[], GatewayLink | None], agent: str | None) -> None:
        """Calls `link` for each request, as the gateway may attach anew. No `agent` means its default one."""
        self._link, self._agent = link, agent

    def attempt(self, request: ModelRequest) -> ModelReply:
        if not (link := self._link()):
            raise ModelError(NOT_CONNECTED, "temporary")
        params = {
            "id": secrets.token_hex(8),
            "agentId": self._agent,
            "systemPrompt": request.system,
            "messages": [{"role": message.role, "content": message.text} for message in request.messages],
            "maxTokens": request.max_tokens,
        }
        try:
            result = unless_cancelled(lambda: link.call("complete", params, _ANSWER_SECONDS), request.is_cancelled)
        except CancelledError:
            with contextlib.suppress(LinkError):
                link.call("cancel", {"id": params["id"]}, _CANCEL_SECONDS)
            raise
        except LinkError as error:
            reason = f"The gateway's model: {one_line(mask(str(error)), 300)}"
            if _TOO_LONG.search(reason):
                raise ModelError(reason, "too_long") from None
            raise ModelError(reason, "permanent" if _LASTING.search(reason) else "temporary") from None
        return _reply(result)


def _reply(result: dict[str, Any]) -> ModelReply:
    if result.get("stopReason") in ("error", "aborted"):
        raise ModelError("The gateway's model failed; the gateway's log says why", "temporary")
    usage = result.get("usage") or {}
    tokens = usage.get("totalTokens") or (usage.get("inputTokens") or 0) + (usage.get("outputTokens") or 0)
    text, is_cut_off = str(result.get("text") or ""), result.get("stopReason") == "length"
    return ModelReply(text, tokens=int(tokens), cost=usage.get("costUsd"), is_cut_off=is_cut_off)
