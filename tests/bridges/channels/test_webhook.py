import base64
import hmac
import json
import secrets
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.channels.channel import DeliveryError, Message
from leadline.bridges.channels.webhook import WebhookChannel

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
KEY = secrets.token_bytes(32)
SECRET = "whsec_" + base64.b64encode(KEY).decode()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.seen.append((self.path, self.headers, self.rfile.read(int(self.headers["content-length"]))))
        if self.server.status == "hang":
            self.server.closing.wait(20)
        elif self.server.status != "drop":
            self.send_response(self.server.status)
            for name, value in self.server.headers.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.seen, server.status, server.headers, server.closing = [], 204, {}, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/private-path?private-query"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def send(receiver, message=None, secret=SECRET):
    WebhookChannel(receiver.url, secret, lambda: NOW).send(message or Message("Hello"))
    return receiver.seen[-1]


def failure(receiver, status, **headers):
    receiver.status, receiver.headers = status, headers
    with pytest.raises(DeliveryError) as caught:
        send(receiver)
    return caught.value


@pytest.mark.parametrize(
    ("secret", "key"),
    [(SECRET, KEY), (SECRET.rstrip("=") + "\n", KEY), ("a b c", b"a b c")],
    ids=["standard", "unpadded", "text"],
)
def test_a_message_is_posted_as_signed_json(receiver, secret, key):
    message = Message("H-1 failed 😀", id="alert-7", kind="incident", details={"at": NOW, "value": float("nan")})
    path, headers, body = send(receiver, message, secret)
    assert path == "/private-path?private-query"
    assert json.loads(body) == {
        "schemaVersion": 1,
        "id": "alert-7",
        "kind": "incident",
        "text": "H-1 failed 😀",
        "details": {"at": "2026-03-01T12:00:00Z", "value": None},
        "timestamp": "2026-03-01T12:00:00.000Z",
    }
    assert (headers["webhook-id"], headers["webhook-timestamp"]) == ("alert-7", "1772366400")
    expected = hmac.new(key, b"alert-7.1772366400." + body, "sha256").digest()
    assert headers["webhook-signature"] == "v1," + base64.b64encode(expected).decode()


def test_any_id_gives_a_header_that_is_the_same_on_each_attempt_and_no_id_a_new_one(receiver):
    ids = [send(receiver, Message("a", id=name))[1]["webhook-id"] for name in ("é.1\n", "é.1\n", "", "")]
    assert ids[0] == ids[1]
    assert len(set(ids)) == 3
    assert all(name.isalnum() for name in ids)


@pytest.mark.parametrize(
    ("status", "permanent"), [(400, True), (410, True), (408, False), (429, False), (503, False), ("drop", False)]
)
def test_only_errors_that_a_retry_cannot_mend_are_permanent_and_none_shows_the_url(receiver, caplog, status, permanent):
    caplog.set_level(1)
    error = failure(receiver, status)
    assert error.permanent is permanent
    assert "127.0.0.1" in str(error)
    assert "private" not in str(error) + caplog.text
    assert (error.__cause__, error.__context__) == (None, None)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("Sun, 01 Mar 2026 12:01:30 GMT", 90),
        ("Sun, 01 Mar 2026 11:00:00 GMT", 0),
        ("9" * 400, 86400),
        ("nan", None),
        ("soon", None),
    ],
)
def test_retry_after_is_passed_on(receiver, header, seconds):
    assert failure(receiver, 429, **{"Retry-After": header}).retry_after == seconds


def test_a_redirect_is_not_followed(receiver):
    assert failure(receiver, 307, Location="/elsewhere").permanent
    assert len(receiver.seen) == 1


def test_a_receiver_that_hangs_is_given_up_on(receiver, monkeypatch):
    monkeypatch.setattr("leadline.bridges.channels.webhook.CALL_SECONDS", 0.3)
    assert "did not answer" in str(failure(receiver, "hang"))


@pytest.mark.parametrize("url", ["", "127.0.0.1/private", "file:///private", "http://127.0.0.1:private/"])
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(LeadlineError, match="URL") as caught:
        WebhookChannel(url, SECRET)
    assert "private" not in str(caught.value)


@pytest.mark.parametrize("secret", ["", " ", "whsec_", "whsec_not base64"])
def test_a_bad_secret_is_refused(receiver, secret):
    with pytest.raises(LeadlineError, match="secret"):
        WebhookChannel(receiver.url, secret)
