"""The loopback Bot API refuses what Telegram does; otherwise the tests that use it would prove nothing."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest


def call(api, method, **fields):
    return httpx.post(f"{api.url}/bot{api.token}/{method}", json=fields, timeout=30)


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"text": "<b>" + "&lt;" * 4096 + "</b>"}, 200),
        ({"text": "😀" * 2048 + "a"}, 400),
        ({"text": "a & b > c"}, 200),
        ({"text": "a < b"}, 400),
        ({"text": "<b>open"}, 400),
        ({"text": "<b><i>crossed</b></i>"}, 400),
        ({"text": "<p>unknown</p>"}, 400),
        ({"text": "<b> </b>"}, 400),
        ({"text": "a", "reply_markup": {"inline_keyboard": [[{"text": "a", "callback_data": "é" * 32}]]}}, 200),
        ({"text": "a", "reply_markup": {"inline_keyboard": [[{"text": "a", "callback_data": "é" * 33}]]}}, 400),
    ],
)
def test_limits_and_markup_are_enforced(api, fields, status):
    assert call(api, "sendMessage", chat_id=1, parse_mode="HTML", **fields).status_code == status
    assert len(api.messages) == (status == 200)


def test_a_second_poller_cuts_off_the_first(api):
    with ThreadPoolExecutor() as pool:
        first = pool.submit(call, api, "getUpdates", timeout=20, allowed_updates=["message"])
        api.wait_for(lambda: api.allowed_updates)
        assert call(api, "getUpdates").status_code == 200
        assert first.result().status_code == 409


def test_allowed_updates_stay_in_force_and_an_offset_confirms(api):
    call(api, "sendMessage", chat_id=1, text="a")
    call(api, "getUpdates", allowed_updates=["message"])
    api.press(api.messages[0], "data")
    api.say("hello")
    (update,) = call(api, "getUpdates").json()["result"]
    assert update["message"]["text"] == "hello"
    assert call(api, "getUpdates", offset=update["update_id"] + 1).json()["result"] == []
