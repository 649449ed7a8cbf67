"""A cq server on loopback. It holds proposals to the makers' own schema."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import cq_schema
import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

KEY = "k" + "e" * 20


def breaches(name, document):
    unit = cq_schema.load_schema("knowledge_unit")
    registry = Registry().with_resource(unit["$id"], Resource.from_contents(unit))
    return [
        e.message for e in Draft202012Validator(cq_schema.load_schema(name), registry=registry).iter_errors(document)
    ]


def unit(number, summary, **more):
    insight = {"summary": summary, "detail": "It was seen.", "action": "Do otherwise."}
    made = {"id": f"ku_{number:032x}", "domains": ["python"], "insight": insight} | more
    assert not breaches("knowledge_unit", made)
    return made


class FakeCq:
    def __init__(self):
        self.requests, self.stored, self.pages = [], [], [[]]
        self.node, self.base = None, "/api/v1"
        self.fault = None
        """For proposals: an HTTP status, or "hang up" after storing it."""

    def answer(self, method, target, headers, body):
        path, query = urlsplit(target).path, parse_qs(urlsplit(target).query)
        self.requests.append((method, path, query, headers.get("authorization")))
        if path == "/.well-known/cq-node.json" and self.node:
            return 200, self.node
        if path != f"{self.base}/knowledge":
            return 404, {"detail": "Not Found"}
        if method == "GET":
            page = int(query.get("cursor", [0])[0])
            cursor = {"next_cursor": str(page + 1)} if self.pages[page + 1 :] else {}
            return 200, {"data": self.pages[page][: int(query.get("limit", [5])[0])]} | cursor
        if headers.get("authorization") != f"Bearer {KEY}":
            return 401, {"detail": f"Invalid API key {headers.get('authorization')}"}
        if isinstance(self.fault, int):
            return self.fault, {"detail": "Trouble"}
        if problems := breaches("propose", proposal := json.loads(body)):
            return 422, {"detail": [{"msg": problem} for problem in problems]}
        self.stored.append(proposal)
        return None if self.fault else (201, {"id": f"ku_{len(self.stored):032x}"} | proposal)

    @property
    def posts(self):
        return sum(method == "POST" for method, *_ in self.requests)


@pytest.fixture
def cq():
    fake = FakeCq()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if answer := fake.answer(self.command, self.path, self.headers, body):
                self.send_response(answer[0])
                self.end_headers()
                self.wfile.write(json.dumps(answer[1]).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        fake.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield fake
        server.shutdown()
