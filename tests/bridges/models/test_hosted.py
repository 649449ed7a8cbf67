import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from leadline.bridges.base.deadline import CancelledError
from leadline.bridges.models import base
from leadline.bridges.models.base import ModelCall, ModelError, ModelMessage, ModelRequest, ToolSpec
from leadline.bridges.models.hosted import HostedModel
from leadline.bridges.models.providers import Provider

SHELL = ToolSpec("shell", "Run it.", {"type": "object", "properties": {"command": {"type": "string"}}})
ASK = ModelRequest("Be useful.", [ModelMessage("user", "List the files.")], [SHELL])
HELLO = {"choices": [{"message": {"content": "hello"}}]}


class Host(BaseHTTPRequestHandler):
    """Each reply is a whole JSON body, a list of events, raw bytes, a `(status, message)`, or None to hang."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.seen.append((self.path, self.headers, json.loads(body or "null")))
        reply, status, kind = self.server.replies.pop(0), 200, "application/json"
        if reply is None:
            self.rfile.read()
            return self.server.hung_up.set()
        if isinstance(reply, tuple):
            status, reply = reply[0], {"error": {"message": reply[1]}}
        if isinstance(reply, list):
            events = (f"event: {event.get('type', 'message')}\ndata: {json.dumps(event)}\n\n" for event in reply)
            kind, reply = "text/event-stream", "".join(events).encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("retry-after", "0")
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


@pytest.fixture
def host(monkeypatch):
    monkeypatch.setattr(base, "_PAUSES_SECONDS", (0,) * 5)
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        server.seen, server.hung_up = [], threading.Event()

        def model(*replies, **fields):
            server.replies, address = list(replies), f"http://127.0.0.1:{server.server_port}"
            return HostedModel(Provider(**{"name": "local", "host": address, "model": "m"} | fields))

        server.model = model
        yield server
        server.shutdown()


def delta(**fields):
    return {"choices": [{"index": 0, "delta": fields}]}


def test_a_stream_is_passed_on_as_it_comes_and_its_pieces_are_joined(host):
    start = {"index": 0, "id": "c", "function": {"name": "shell", "arguments": '{"comm'}}
    rest = {"index": 0, "function": {"arguments": 'and": "ls"}'}}
    usage = {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 500, "total_tokens": 1500}}
    events = [delta(content="I "), delta(content="look"), delta(tool_calls=[start]), delta(tool_calls=[rest]), usage]
    pieces = []
    model = host.model(events, input_price=2, output_price=10)
    reply = model.ask(ModelRequest("", ASK.messages, [SHELL], on_text=pieces.append))
    assert (pieces, reply.calls) == (["I ", "look"], (ModelCall("c", "shell", {"command": "ls"}),))
    assert (reply.tokens, reply.cost) == (1500, 0.007)


def test_a_stream_that_breaks_off_is_asked_for_again(host):
    model = host.model([delta(content="It is the aver")], HELLO)
    assert ("aver" in model.ask(ASK).text, len(host.seen)) == (False, 2)


def test_a_bare_reply_that_ignores_the_wish_for_a_stream_is_used_at_the_first_try(host):
    message = {"tool_calls": [{"function": {"name": "shell", "arguments": {"command": "ls"}}}]}
    [call] = host.model({"choices": [{"message": message}], "usage": {"total_tokens": 3}}).ask(ASK).calls
    assert (call.tool, call.arguments, len(host.seen)) == ("shell", {"command": "ls"}, 1)


def test_a_host_that_refuses_streams_is_asked_without_from_then_on(host):
    model = host.model((400, "stream is not supported"), (400, "stream is not supported"), HELLO, HELLO)
    assert [model.complete("Hi"), model.complete("Hi")] == ["hello", "hello"]
    assert "stream" not in host.seen[-1][2]


def test_a_host_without_v1_is_found_and_remembered(host):
    model = host.model((404, "no"), HELLO, HELLO)
    model.ask(ASK), model.ask(ASK)
    assert [path for path, *_ in host.seen] == ["/v1/chat/completions", "/chat/completions", "/chat/completions"]


def test_rate_limits_outages_and_garbage_are_survived(host):
    model = host.model((429, "slow down"), (503, "busy"), b"<html>", {"choices": []}, b'{"choi', HELLO)
    assert model.ask(ASK).text == "hello"


def test_a_host_that_stays_down_is_given_up(host):
    with pytest.raises(ModelError, match="HTTP 500"):
        host.model(*[(500, "down")] * 9).ask(ASK)
    assert len(host.seen) == 6


def test_a_wrong_key_is_not_retried_or_repeated(host, monkeypatch):
    monkeypatch.setenv("LOCAL_API_KEY", "a-key-of-this-test")
    with pytest.raises(ModelError, match="LOCAL_API_KEY") as raised:
        host.model((401, "a-key-of-this-test is wrong")).ask(ASK)
    assert [headers["authorization"] for _, headers, _ in host.seen] == ["Bearer a-key-of-this-test"]
    assert "a-key-of-this-test" not in str(raised.value)


def test_another_providers_key_is_never_sent(host, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-of-this-test")
    host.model(HELLO).ask(ASK)
    assert "a-key-of-this-test" not in str(host.seen[0][1])


@pytest.mark.parametrize(
    ("complaint", "kind"),
    [("m does not support tools", "no_tools"), ("This model's maximum context length is 8192 tokens", "too_long")],
)
def test_complaints_that_the_caller_can_answer_are_told_apart(host, complaint, kind):
    with pytest.raises(ModelError) as raised:
        host.model((400, complaint)).ask(ASK)
    assert raised.value.kind == kind


def test_cancelling_hangs_up(host):
    with pytest.raises(CancelledError):
        host.model(None).ask(ModelRequest("", ASK.messages, is_cancelled=lambda: bool(host.seen)))
    assert host.hung_up.wait(20)


def test_a_hosts_only_model_needs_no_naming(host):
    assert host.model({"data": [{"id": "only"}]}, model=None).name == "local/only"


def test_embeddings_come_in_order_or_not_at_all(host):
    rows = {"data": [{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [1, 0]}]}
    assert host.model(rows, embedding_model="e").embed(["a", "b"]) == [[1, 0], [0, 1]]
    assert host.model((404, "no"), (404, "no"), embedding_model="e").embed(["a"]) is None
    assert host.model().embed(["a"]) is None


def test_anthropics_protocol_carries_calls_and_results(host):
    message = {
        "id": "m",
        "role": "assistant",
        "model": "m",
        "content": [],
        "usage": {"input_tokens": 7, "output_tokens": 0},
    }
    block = {"type": "tool_use", "id": "c2", "name": "shell", "input": {}}
    piece = {"type": "input_json_delta", "partial_json": '{"command": "ls"}'}
    events = [
        {"type": "message_start", "message": message | {"type": "message"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": piece},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 3}},
        {"type": "message_stop"},
    ]
    earlier = (ModelCall("c1", "shell", {"command": "pwd"}),)
    history = [*ASK.messages, ModelMessage("assistant", "", earlier), ModelMessage("tool", "/", earlier)]
    reply = host.model((429, "slow down"), events, api="anthropic").ask(ModelRequest("Be useful.", history, [SHELL]))
    assert (reply.calls, reply.tokens) == ((ModelCall("c2", "shell", {"command": "ls"}),), 10)
    path, _, body = host.seen[-1]
    assert (path.split("?")[0], body["messages"][-1]["content"][0]["tool_use_id"]) == ("/v1/messages", "c1")


def _again(model, reply):
    calls = reply.calls
    said = [ModelMessage("assistant", reply.text, calls, reply.reasoning), ModelMessage("tool", "a.txt", calls)]
    model.ask(ModelRequest(ASK.system, [*ASK.messages, *said], ASK.tools))


def test_reasoning_and_signatures_go_back_to_the_model_that_made_them_and_to_no_other(host):
    signature = {"google": {"thought_signature": "c2ln"}}
    asked = {"index": 0, "id": "c", "function": {"name": "shell", "arguments": "{}"}, "extra_content": signature}
    model = host.model(
        [delta(reasoning_content="I should "), delta(reasoning_content="look"), delta(tool_calls=[asked])], HELLO
    )
    _again(model, reply := model.ask(ASK))
    sent = host.seen[-1][2]["messages"][2]
    assert (sent["reasoning_content"], sent["tool_calls"][0]["extra_content"]) == ("I should look", signature)
    _again(host.model(HELLO, model="another"), reply)
    assert ("look" in str(host.seen[-1][2]), "c2ln" in str(host.seen[-1][2])) == (False, False)


def test_anthropics_signed_thinking_goes_back(host):
    def block(index, start, *deltas):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": one} for one in deltas)
        yield {"type": "content_block_stop", "index": index}

    usage = {"input_tokens": 1, "output_tokens": 1}
    thought = {"type": "thinking_delta", "thinking": "Look"}, {"type": "signature_delta", "signature": "c2ln"}
    events = [
        {
            "type": "message_start",
            "message": {"id": "m", "role": "assistant", "model": "m", "content": [], "usage": usage},
        },
        *block(0, {"type": "thinking", "thinking": "", "signature": ""}, *thought),
        *block(1, {"type": "tool_use", "id": "c", "name": "shell", "input": {}}),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage},
        {"type": "message_stop"},
    ]
    model = host.model(events, events, api="anthropic")
    _again(model, model.ask(ASK))
    assert host.seen[-1][2]["messages"][1]["content"][0] == {
        "type": "thinking",
        "thinking": "Look",
        "signature": "c2ln",
    }


def test_a_reply_that_reached_the_limit_is_known_to_be_cut_off(host):
    cut = {"choices": [{"message": {"content": "hel"}, "finish_reason": "length"}]}
    model = host.model(cut, HELLO, cut)
    assert [model.ask(ASK).is_cut_off for _ in range(2)] == [True, False]
    with pytest.raises(ModelError, match="cut off"):
        model.complete("Say hello")


def test_each_retry_is_announced(host):
    heard = []
    host.model((429, "slow down"), HELLO).ask(ModelRequest("", ASK.messages, on_retry=lambda *why: heard.append(why)))
    assert heard == [("local/m: HTTP 429: slow down", 0)]


@pytest.mark.parametrize(
    ("key", "cause"), [("", "LOCAL_API_KEY is not set"), ("k" * 20, "refused the key in LOCAL_API")]
)
def test_a_missing_key_is_told_from_a_wrong_one(host, monkeypatch, key, cause):
    monkeypatch.setenv("LOCAL_API_KEY", key)
    with pytest.raises(ModelError, match=cause):
        host.model((401, "no")).ask(ASK)


def test_it_can_be_asked_from_inside_an_event_loop(host):
    async def ask():
        return host.model(HELLO).ask(ASK).text

    assert asyncio.run(ask()) == "hello"
