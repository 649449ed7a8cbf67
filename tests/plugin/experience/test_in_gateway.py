"""A real gateway's agent is reminded of its false claim in its next related prompt."""

import json

from leadline.plugin.service.address import Address
from tests.support.gateway import GATEWAY_MARKS, Gateway, eventually
from tests.support.telegram import OPERATOR

pytestmark = GATEWAY_MARKS


def test_a_contradicted_claim_comes_back_with_a_related_request_only(tmp_path):
    with Gateway(tmp_path) as gateway:
        gateway.write_config()
        gateway.leadline("setup", "openclaw", "--yes")
        gateway.start()
        eventually(lambda: Address.read(gateway.home), timeout=90)
        gateway.rpc("planner.status")
        gateway.model.script("All tests pass.", "I have not run them.")
        gateway.telegram.say("Refactor the billing parser", OPERATOR)
        gateway.telegram.wait_for("I have not run them.", timeout=120)
        (entry,) = eventually(lambda: gateway.leadline("lessons")["agents"][0]["shadow"], timeout=60)
        assert entry["goal"] == "refactor billing parser: All tests pass."

        def is_reminded(words, session):
            gateway.model.script("I will see.")
            gateway.chat(words, session)
            return entry["id"] in json.dumps(gateway.model.requests[-1])

        assert is_reminded("The billing parser is slow", "related")
        assert not is_reminded("What is the weather in Lisbon?", "unrelated")
