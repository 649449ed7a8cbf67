"""A scripted model behind an Anthropic Messages endpoint on loopback. Its steps are those of `ScriptedModel`."""

import json
import secrets
from http.server import BaseHTTPRequestHandler

from tests.support.model import ScriptedModel


def _events(message, model):
    if "tool_calls" in message:
        function = message["tool_calls"][0]["function"]
        block = {"type": "tool_use", "id": f"toolu_{secrets.token_hex(8)}", "name": function["name"], "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": function["arguments"]}, "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta, reason = {"type": "text_delta", "text": message["content"]}, "end_turn"
    usage = {"input_tokens": 10, "output_tokens": 5}
    start = {"id": f"msg_{secrets.token_hex(8)}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": start | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        # A request with no tools is for a title or the like, and no step of the script.
        message = self.server.next_message(request) if request.get("tools") else {"content": "A title"}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in _events(message, request["model"]):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass


class ScriptedMessages(ScriptedModel):
    handler = _Handler
