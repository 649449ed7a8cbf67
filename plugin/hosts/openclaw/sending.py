"""Changes a reply on its way out: it withholds or corrects a false one, and adds the turn's receipt."""

from leadline.auditor.gate import wording
from leadline.auditor.gate.gate import Gate
from leadline.auditor.records.reply import Outgoing
from leadline.bridges.base.document import Json
from leadline.plugin.hosts.openclaw.host import outgoing_payload
from leadline.plugin.hosts.openclaw.markdown import literal
from leadline.plugin.hosts.openclaw.runs import GatewayRun
from leadline.plugin.hosts.openclaw.speech import spoken


def held(gate: Gate, run_id: str, payload: Json) -> Json | None:
    """Returns the payload as `hold` mode lets it out, or None if it is withheld."""
    # The gate keeps only an answer's text, so one with an attachment goes out and is corrected.
    has_media = bool(payload.get("mediaUrl") or payload.get("mediaUrls"))
    reply = gate.before_delivery(run_id, can_withhold=not has_media)
    if not reply or not reply.speaker.chat:
        return payload
    if reply.withheld:
        return None
    corrected = Outgoing(text=str(payload.get("text") or ""), correction=wording.correction(reply))
    return payload | outgoing_payload(corrected, reply.speaker.chat.channel, reply.id)


def with_receipt(run: GatewayRun, message: Json, key: str) -> Json:
    """Returns the message with the turn's receipt under the text at `key`."""
    if not spoken(text := str(message.get(key) or ""), prompted=run.speaker.prompted):
        return message
    line = run.gate.receipt_line(run.speaker)
    return message | {key: "\n\n".join(filter(None, (wording.without_receipt(text), line and literal(line)))) or "…"}
