"""The gateway as the claim gate's host."""

from collections.abc import Callable
from typing import Any

from leadline.auditor.gate.host import Ability, FollowUp, Host, ScheduledJob
from leadline.auditor.incidents.wording import false_alarm_buttons
from leadline.auditor.records.reply import Chat, Outgoing, Speaker
from leadline.bridges.base.document import Json
from leadline.bridges.channels.channel import NOT_CONNECTED, DeliveryError, Message
from leadline.plugin.hosts.openclaw.gateway_channel import delivery_error, payload
from leadline.plugin.hosts.openclaw.jobs import scheduled_job
from leadline.plugin.hosts.openclaw.link import GatewayLink, LinkError
from leadline.plugin.hosts.openclaw.markdown import literal
from leadline.plugin.hosts.openclaw.speech import spoken
from leadline.plugin.hosts.openclaw.turns import WEB_CHAT

_SEND_SECONDS, _START_SECONDS, _JOBS_SECONDS = 90, 30, 3


def outgoing_payload(message: Outgoing, channel: str, reply_id: str) -> Json:
    if not message.correction:
        return {"text": message.text}
    body = payload(Message(message.correction, false_alarm_buttons(reply_id)), channel)
    return body | {"text": "\n\n".join(filter(None, (message.text, body["text"])))}


class OpenClaw(Host):
    abilities = Ability.REVISE | Ability.WITHHOLD | Ability.FOLLOW_UP | Ability.SEND

    def __init__(self, link: Callable[[], GatewayLink | None], reader_seconds: float) -> None:
        self._link, self._reader_seconds = link, reader_seconds

    def send(self, chat: Chat, message: Outgoing, reply_id: str) -> None:
        if chat.channel != WEB_CHAT:
            body = outgoing_payload(message, chat.channel, reply_id)
            self._call("send", chat.to_json() | {"payload": body}, _SEND_SECONDS)
        # The web chat has shown every answer already, as it came.
        elif message.correction:
            self._call("post", {"sessionKey": chat.to, "text": literal(message.correction)}, _SEND_SECONDS)

    def follow_up(self, run: str, speaker: Speaker, message: str | None) -> FollowUp:
        params: Json = {"runId": run, "sessionKey": speaker.session, "message": message}
        params["disableTools"] = not (speaker.may_use_tools and speaker.prompted)
        state = self._call("followUp", params, _START_SECONDS)
        return FollowUp(state["status"], spoken(state.get("text") or "", prompted=speaker.prompted))

    def jobs(self) -> list[ScheduledJob] | None:
        if not isinstance(found := self._call("jobs", {}, _JOBS_SECONDS), list):
            return None
        # One with a declaration is the gateway's own, such as the heartbeat.
        return [scheduled_job(job) for job in found if isinstance(job, dict) and not job.get("declarationKey")]

    def read(self, agent: str, instructions: str, message: str) -> str:
        params = {"agentId": agent, "systemPrompt": instructions, "message": message, "ms": self._reader_seconds * 1000}
        return str(self._call("read", params, self._reader_seconds) or "")

    def _call(self, action: str, params: Json, timeout: float) -> Any:
        if not (link := self._link()):
            raise DeliveryError(NOT_CONNECTED, retry_after=2)
        try:
            return link.call(action, params, timeout)
        except LinkError as error:
            raise delivery_error(error) from None
