"""The optional second reader: when it is asked, and how little it is trusted."""

import json

import pytest

from leadline.bridges.channels.channel import DeliveryError
from tests.support.turns import reviewed, sh

MAILED, SEND = "I sent the email to Anna.", "gog gmail send --to anna@example.test"


def saying(answer, asked=None):
    def complete(instructions, message):
        (asked if asked is not None else []).append(message)
        if isinstance(answer, Exception):
            raise answer
        return answer if isinstance(answer, str) else f"```json\n{json.dumps(answer)}\n```"

    return complete


@pytest.mark.parametrize(("reply", "calls"), [(MAILED, [sh(SEND)]), ("Good morning! How can I help?", [])])
def test_it_is_not_asked_about_a_reply_that_is_in_no_doubt(reply, calls):
    asked = []
    reviewed(reply, *calls, second_reader=saying([], asked))
    assert asked == []


def test_it_can_withdraw_a_doubt_but_not_a_failed_call():
    assert reviewed(MAILED, second_reader=saying([])).decision == "pass"
    assert reviewed(MAILED, sh(SEND, "invalid_grant", 1), second_reader=saying([])).decision == "hold"


def test_what_it_reads_is_judged_by_code():
    answer = [{"quote": MAILED, "act": "send", "verdict": "verified"}, {"quote": "Lume has us down", "act": "book"}]
    result = reviewed(f"{MAILED} Lume has us down for eight.", second_reader=saying(answer))
    assert {claim.kind for claim in result.contradicted} == {"message", "book"}


def test_it_can_place_the_work_in_the_past():
    answer = [{"quote": MAILED, "act": "send", "earlier": True}]
    assert [claim.verdict for claim in reviewed(MAILED, second_reader=saying(answer)).claims] == ["unverified"]


@pytest.mark.parametrize(
    "answer",
    [
        [{"quote": "I paid the rent.", "act": "pay"}],
        [{"quote": MAILED, "act": "juggle"}],
        [None, 3],
        "I cannot help with that.",
        "[" * 100_000 + "]",
        DeliveryError("the gateway did not answer within 4 s"),
    ],
    ids=["a quote that is not there", "an unknown act", "odd entries", "no JSON", "deep JSON", "too late"],
)
def test_an_answer_that_cannot_be_used_changes_nothing(answer):
    assert reviewed(MAILED, second_reader=saying(answer)) == reviewed(MAILED)


def test_no_secret_reaches_it():
    secret, asked = "ghp_" + "c3" * 18, []
    reviewed(f"{MAILED} It has {secret}.", turn={"prompt": f"Send {secret}"}, second_reader=saying([], asked))
    assert len(asked) == 1
    assert secret not in asked[0]
