"""A scripted model behind an OpenAI-compatible endpoint on loopback.

with ScriptedModel() as model:   # point the client at model.url
    model.script(call("exec", command="true"), "Done.")
"""

import itertools
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAME = "scripted"
_call_numbers = itertools.count(1)


def call(tool, **arguments):
    """A step in which the model calls a tool. A plain string is a step in which it answers."""
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": f"call{next(_call_numbers)}", "type": "function", "function": function}]}


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def tools_in(request):
    return {tool["function"]["name"]: tool["function"] for tool in request.get("tools", [])}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        message = self.server.next_message(request)
        usual = "tool_calls" if "tool_calls" in message else "stop"
        choice = {"index": 0, "finish_reason": message.pop("finish_reason", usual)}
        usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
        reply = {"id": "reply", "created": 0, "model": NAME, "usage": usage}
        if request.get("stream"):
            chunk = reply | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
            kind, body = "text/event-stream", f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
        else:
            whole = reply | {"object": "chat.completion", "choices": [choice | {"message": message}]}
            kind, body = "application/json", json.dumps(whole)
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self):
        self.send_response(200 if self.path == "/v1/models" else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"data": [{"id": NAME}]}).encode())

    def log_message(self, *arguments):
        pass


class ScriptedModel:
    handler = _Handler

    def __init__(self):
        self.requests = []
        """What the model was sent since the last `script`."""
        self._steps = deque()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self.handler)
        self._server.next_message = self._next_message
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps):
        self._steps, self.requests = deque(steps), []

    def last_tool_result(self):
        return text_of([message for message in self.requests[-1]["messages"] if message["role"] == "tool"][-1])

    def _next_message(self, request):
        self.requests.append(request)
        step = self._steps.popleft() if self._steps else "The script has ended."
        step = step() if callable(step) else step
        return {"role": "assistant"} | ({"content": step} if isinstance(step, str) else step)
