"""Runs `leadline hook`, which hands a host's event to the service, or else answers it in this process.

It starts twice in every turn, so it imports next to nothing until it knows that there is no service. Whatever goes
wrong, it prints no decision and never exits 2, since either would hold the agent.
"""

import json
import os
import signal
import socket
import sys

from leadline import __version__
from leadline.plugin.hosts.hooked import health, parentage
from leadline.plugin.hosts.hooked_hosts import FOLDERS

_MOST_BYTES, _MOST_SENT = 64 * 2**20, 4 * 2**20
_SECONDS, _PATIENT_SECONDS, _GREETING_SECONDS = 20, 120, 0.5
# The service began no work: it is an older version, or another home's.
_TURNED_AWAY = (401, 403, 404, 405)


class _Fault(Exception):
    """Its text names the cause."""


def run_hook(arguments: list[str]) -> int:
    host = next((word for word in arguments if word in FOLDERS), None)
    if not host:
        print(f"leadline: Say whose hook this is: {', '.join(FOLDERS)}. See `leadline hook --help`.", file=sys.stderr)
        return 1
    for word, following in zip(arguments, [*arguments[1:], ""], strict=True):
        if word.partition("=")[0] == "--home":
            os.environ["LEADLINE_HOME"] = word.partition("=")[2] or following
    _give_up_after(_PATIENT_SECONDS if "--patient" in arguments else _SECONDS, host)
    try:
        result = {"version": __version__, "home": _home()} if "--probe" in arguments else _answer(host)
    except Exception as error:
        result = None
        _report(host, error)
    signal.alarm(0)
    if result or "--json" in arguments:
        print(json.dumps(result or {}), flush=True)
    return 0


def _give_up_after(seconds: int, host: str) -> None:
    def give_up(*_: object) -> None:
        _report(host, _Fault(f"There was no answer within {seconds} s."))
        os._exit(0)

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)


def _report(host: str, error: Exception) -> None:
    from leadline.bridges.base.errors import LeadlineError

    text = str(error) if isinstance(error, _Fault | LeadlineError) else f"{type(error).__name__}: {error}"
    print(f"leadline: Nothing was checked. {health.note_fault(_home(), host, text)}", file=sys.stderr, flush=True)


def _home() -> str:
    if named := os.environ.get("LEADLINE_HOME", "").strip():
        return os.path.abspath(os.path.expanduser(named))
    from leadline.plugin.hosts.installed import home_even_if_broken

    return str(home_even_if_broken())


def _answer(host: str) -> object:
    event = sys.stdin.buffer.read(_MOST_BYTES + 1)
    if len(event) > _MOST_BYTES:
        raise _Fault(f"The event is larger than the limit of {_MOST_BYTES // 2**20} MiB.")
    if parentage.is_a_gateways_runner():
        return None
    is_handed_over = parentage.is_handed_over(host)
    if len(event) <= _MOST_SENT and (service := _service()):
        status, body = _request(*service, f"POST /v1/hosts/{host}?handedOver={is_handed_over:d}", event, None)
        if status == 200:
            return json.loads(body)["result"]
        if status not in _TURNED_AWAY:
            raise _Fault(json.loads(body)["error"] if body else "The service ended before it answered.")
    from leadline.plugin.cli.hook_alone import answer_alone

    return answer_alone(host, event, is_handed_over=is_handed_over)


def _service() -> tuple[int, str] | None:
    """Returns the port and token of a service that answers. A killed one leaves its address behind."""
    try:
        with open(f"{_home()}/service.json", "rb") as file:
            address = json.load(file)
        os.kill(address["pid"], 0)
        port = int(address["url"].rpartition(":")[2])
        _, greeting = _request(port, "", "GET /healthz", b"", _GREETING_SECONDS)
        return (port, address["operatorToken"]) if json.loads(greeting) == {"ok": True} else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _request(port: int, token: str, line: str, body: bytes, seconds: float | None) -> tuple[int, bytes]:
    """Speaks HTTP/1.0, whose reply simply ends with the connection. Importing a client would double the start-up."""
    head = f"{line} HTTP/1.0\r\nhost: 127.0.0.1\r\nauthorization: Bearer {token}\r\ncontent-length: {len(body)}\r\n\r\n"
    with socket.socket() as connection:
        connection.settimeout(seconds)
        connection.connect(("127.0.0.1", port))
        connection.sendall(head.encode() + body)
        with connection.makefile("rb") as stream:
            reply = stream.read()
    return int(reply[9:12] or 0), reply.partition(b"\r\n\r\n")[2]
