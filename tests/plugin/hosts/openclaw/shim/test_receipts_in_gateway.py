"""Receipts in a real gateway that has `gate.receipts` on."""

import json

import pytest

from leadline.plugin.web.address import Address
from tests.support.gateway import GATEWAY_MARKS, Gateway, eventually
from tests.support.model import call
from tests.support.telegram import OPERATOR

pytestmark = GATEWAY_MARKS


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("receipts")) as gateway:
        (gateway.workspace / "post.sh").write_text("echo 'Error 403: Forbidden'; exit 1")
        gateway.write_config()
        assert gateway.leadline("setup", "openclaw", "--yes")["applied"]
        gateway.home.mkdir(exist_ok=True)
        settings = {"gate": {"effects": {"post.sh": "send mail"}, "receipts": True}}
        (gateway.home / "config.json").write_text(json.dumps(settings))
        gateway.start()
        eventually(lambda: Address.read(gateway.home), timeout=90)
        gateway.rpc("planner.status")
        yield gateway


def last_line_of(gateway, words):
    return gateway.telegram.wait_for(words, timeout=90).text.splitlines()[-1]


def test_a_closing_answer_ends_in_its_receipt_and_planner_lists_it(gateway):
    gateway.model.script(call("exec", command="sh post.sh --to Anna"), "That did not work.")
    gateway.telegram.say("Mail Anna.", OPERATOR)
    assert last_line_of(gateway, "did not work") == "🧾 Leadline: mail to Anna ✗ 403"
    gateway.telegram.say("/planner did", OPERATOR)
    assert last_line_of(gateway, "Today: 1 failed").endswith(" mail to Anna ✗ 403")


def test_a_reply_by_the_message_tool_ends_in_its_receipt(gateway):
    reply = call("tool_call", id="message", args={"action": "send", "message": "Here you are."})
    gateway.model.script(call("write", path="notes.txt", content="Tea"), reply, "NO_REPLY")
    gateway.telegram.say("Note that I like tea.", OPERATOR)
    assert last_line_of(gateway, "Here you are") == "🧾 Leadline: wrote notes.txt ✓"
    # The turn goes on after its message, and would take the next test's script.
    eventually(lambda: len(gateway.model.requests) >= 3, timeout=60)


def test_a_jobs_work_is_listed_under_its_name(gateway):
    job = gateway.rpc(
        "cron.add",
        name="Invoices",
        schedule={"kind": "every", "everyMs": 86_400_000},
        sessionTarget="isolated",
        payload={"kind": "agentTurn", "message": "Mail Bea."},
        delivery={"mode": "announce", "channel": "telegram", "to": str(OPERATOR)},
    )
    gateway.model.script(call("exec", command="sh post.sh --to Bea"), "It was refused.")
    gateway.rpc("cron.run", id=job["id"], mode="force")
    gateway.telegram.wait_for("It was refused", timeout=90)
    assert [one["text"] for one in gateway.leadline("did", "--job", "invoices")["receipts"]] == ["mail to Bea ✗ 403"]
