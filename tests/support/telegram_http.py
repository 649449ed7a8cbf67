"""The Bot API's wire format: JSON or form fields in, an `ok` envelope out."""

import contextlib
import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

_NESTED = ("reply_markup", "allowed_updates", "entities", "link_preview_options", "reply_parameters", "commands")


class RefusalError(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        if parameters:
            self.body["parameters"] = parameters


class HangUpError(Exception):
    """Closes the connection with no answer."""


def bad_request(reason, **parameters):
    return RefusalError(400, f"Bad Request: {reason}", **parameters)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        url = urlsplit(self.path)
        raw = self.rfile.read(int(self.headers.get("content-length") or 0)).decode()
        token, _, method = unquote(url.path).removeprefix("/bot").rpartition("/")
        if "json" in self.headers.get("content-type", ""):
            fields = json.loads(raw or "{}")
        else:
            pairs = parse_qsl(raw or url.query, keep_blank_values=True)
            fields = {name: json.loads(value) if name in _NESTED else value for name, value in pairs}
        try:
            status, body = 200, {"ok": True, "result": self.server.answer(token, method, fields)}
        except RefusalError as refusal:
            status, body = refusal.status, refusal.body
        except HangUpError:
            return
        payload = json.dumps(body).encode()
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    do_GET = do_POST
