"""What the claim gate asks of the gateway."""

from typing import Any

from leadline.auditor.gate.errands import Run
from leadline.auditor.gate.records import Chat, Outgoing, Speaker
from leadline.auditor.incidents.wording import false_alarm_buttons
from leadline.auditor.model import Json
from leadline.bridges.channel import DeliveryError, Message
from leadline.plugin.service.attachment import Attachment
from leadline.plugin.service.gateway_channel import delivery_error, payload
from leadline.plugin.service.link import LinkError

_SEND_SECONDS, _START_SECONDS, _JOBS_SECONDS = 90, 30, 3


def outgoing_payload(message: Outgoing, channel: str, reply_id: str) -> Json:
    if not message.correction:
        return {"text": message.text}
    body = payload(Message(message.correction, false_alarm_buttons(reply_id)), channel)
    return body | {"text": "\n\n".join(filter(None, (message.text, body["text"])))}


class GateLink:
    def __init__(self, attachment: Attachment, reader_seconds: float) -> None:
        self._attachment, self._reader_seconds = attachment, reader_seconds

    def send(self, chat: Chat, message: Outgoing, reply_id: str) -> None:
        self._call(
            "send", chat.to_json() | {"payload": outgoing_payload(message, chat.channel, reply_id)}, _SEND_SECONDS
        )

    def follow_up(self, run: str, speaker: Speaker, message: str | None) -> Run:
        params = {
            "runId": run,
            "sessionKey": speaker.session,
            "message": message,
            "disableTools": not speaker.may_use_tools,
        }
        state = self._call("followUp", params, _START_SECONDS)
        return Run(state["status"], state.get("text") or "")

    def jobs(self) -> list[Json] | None:
        found = self._call("jobs", {}, _JOBS_SECONDS)
        return [job for job in found if isinstance(job, dict)] if isinstance(found, list) else None

    def read(self, agent: str, instructions: str, message: str) -> str:
        params = {"agentId": agent, "systemPrompt": instructions, "message": message, "ms": self._reader_seconds * 1000}
        return str(self._call("read", params, self._reader_seconds) or "")

    def known_jobs(self) -> list[Json] | None:
        """The agents' own, or None if the store cannot be read."""
        try:
            jobs = self.jobs()
        except DeliveryError:
            return None
        return None if jobs is None else [job for job in jobs if not job.get("declarationKey")]

    def _call(self, action: str, params: Json, timeout: float) -> Any:
        if not (link := self._attachment.link):
            raise DeliveryError("the gateway is not connected", retry_after=2)
        try:
            return link.call(action, params, timeout)
        except LinkError as error:
            raise delivery_error(error) from None
