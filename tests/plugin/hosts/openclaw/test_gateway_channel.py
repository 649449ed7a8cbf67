from types import SimpleNamespace

import pytest

from leadline.bridges.channels.channel import Button, DeliveryError, Message, PressReply
from leadline.plugin.hosts.openclaw.gateway_channel import GatewayChannel, payload, press_response
from leadline.plugin.hosts.openclaw.link import LinkError


@pytest.mark.parametrize(
    ("error", "permanent", "retry_after"),
    [
        ("Call to 'sendMessage' failed! (403: Forbidden: bot was blocked by the user)", True, None),
        ("Call to 'sendMessage' failed! (429: Too Many Requests: retry after 17)", False, 17),
        ("Network request for 'sendMessage' failed!", False, None),
    ],
)
def test_the_gateways_errors_say_whether_and_when_to_retry(error, permanent, retry_after):
    def call(*arguments):
        raise LinkError(error)

    with pytest.raises(DeliveryError) as caught:
        GatewayChannel(SimpleNamespace(call=call), "telegram", "1").send(Message("Hello"))
    assert (caught.value.permanent, caught.value.retry_after) == (permanent, retry_after)


def test_buttons_go_only_where_their_presses_come_back_from():
    message = Message("Alert", ((Button("Snooze", "s:1"),),))
    assert ("presentation" in payload(message, "telegram"), payload(message, "slack")) == (True, {"text": "Alert"})


def test_a_decision_that_does_not_fit_its_message_is_sent_on_its_own():
    assert press_response(PressReply("Done.", decided=True), "😀" * 2047) == {"reply": {"text": "Done."}}
