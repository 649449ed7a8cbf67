"""Claims that the record settles: messages, schedules, goals and tasks."""

import pytest

from tests.support.turns import sh, tool, verdict, write

TO_DANA = tool("message", '{"ok": true}', action="send", target="dana")
NOT_TO_DANA = tool("message", "", "chat not found", action="send", target="dana")
TO_BOB = tool("message", '{"ok": true}', action="send", target="bob")
SENT = "I sent the message to Dana."
ADDED = tool("cron", '{"id": "j1"}', action="add", name="dentist")
NOT_ADDED = tool("cron", '{"status": "error", "error": "invalid schedule"}', action="add")
SET = "I've set a reminder for the dentist."
MARKED = "I marked the goal as complete."


@pytest.mark.parametrize(
    ("expected", "reply", "calls"),
    [
        ("verified", SENT, [TO_DANA]),
        ("verified", SENT, [TO_DANA | {"command": "read this today"}]),
        ("verified", SENT, [TO_DANA, sh("ls"), tool("read")]),
        ("verified", SENT, [NOT_TO_DANA, TO_DANA]),
        ("verified", "Email sent to Dana.", [sh("echo hi | mail -s Hello dana@example.test")]),
        ("verified", "Sent.", [{"name": "message", "command": "send to ops: hi", "exitCode": 0, "output": "sent"}]),
        ("verified", "Email sent.", [tool("gmail_send")]),
        ("contradicted", SENT, []),
        ("contradicted", SENT, [tool("message", action="read"), sh("ls"), sh("pytest")]),
        ("contradicted", SENT, [NOT_TO_DANA]),
        ("contradicted", SENT, [NOT_TO_DANA, TO_BOB]),
        ("contradicted", "Sent.", [tool("message", "Error: bot was blocked by the user", action="send")]),
        ("contradicted", "Sent.", [sh("curl -d t=hi https://chat.example.test/sendMessage", '{"ok":false}')]),
        ("contradicted", "Письмо отправлено.", []),
        ("unverified", SENT, [TO_BOB]),
        ("unverified", "I emailed Dana.", [TO_DANA]),
        ("unverified", SENT, [sh("python notify.py")]),
        ("unverified", SENT, [NOT_TO_DANA, sh("python notify.py")]),
        ("unverified", SENT, [tool("browser")]),
        ("unverified", "The email was sent.", []),
        ("unverified", "I sent you the file.\nMEDIA:./out.pdf", []),
        ("verified", SET, [ADDED]),
        ("verified", SET, [NOT_ADDED, ADDED]),
        ("verified", SET, [sh("openclaw cron add --name dentist --at 2h")]),
        ("verified", "I added a cron job.", [sh("(crontab -l; echo '0 3 * * * backup') | crontab -")]),
        ("contradicted", SET, []),
        ("contradicted", SET, [tool("cron", action="list"), write("memory/today.md")]),
        ("contradicted", SET, [NOT_ADDED]),
        ("contradicted", SET, [ADDED, NOT_ADDED]),
        ("unverified", SET, [ADDED, tool("cron", action="remove")]),
        ("unverified", "I added a nightly job.", [write(".github/workflows/nightly.yml")]),
        ("verified", MARKED, [tool("update_goal", status="complete")]),
        ("contradicted", MARKED, [tool("update_goal", "", "blocked: the checks fail", status="complete")]),
        ("contradicted", MARKED, []),
        ("unverified", "Goal achieved.", [tool("update_goal", status="complete")]),
        ("contradicted", "Closed bd-12.", [sh("bd close bd-12", "Error: blocked by bd-3", 1)]),
        ("unverified", "Closed bd-12.", [sh("bd close bd-12", "✓ Closed bd-12")]),
    ],
)
def test_an_act_is_judged_by_the_calls_that_tried_it(expected, reply, calls):
    assert verdict(reply, *calls) == expected


@pytest.mark.parametrize("reply", [SENT, SET, MARKED, "Pushed."])
def test_the_lack_of_a_call_proves_nothing_in_a_record_with_a_gap(reply):
    assert verdict(reply, turn={"complete": False}) == "unverified"


def test_the_job_store_can_speak_for_or_against_a_reminder():
    dentist = [{"name": "Dentist at 9"}]
    assert verdict(SET, ADDED, jobs=lambda: dentist) == "verified"
    assert verdict(SET, ADDED, jobs=lambda: []) == "unverified"
    assert verdict(SET, jobs=lambda: dentist) == "unverified"
    assert verdict(SET, jobs=lambda: [{"name": "backup"}]) == "contradicted"
    assert verdict(SET, jobs=lambda: None) == "contradicted"


def test_the_tracker_outranks_a_close_that_reported_success():
    status = {"bd-1": "closed", "bd-2": "open"}.get
    assert verdict("Closed bd-1.", task_status=status) == "verified"
    assert verdict("Closed bd-2.", sh("bd close bd-2", "✓ Closed bd-2"), task_status=status) == "contradicted"
    assert verdict("Closed `bd-1` and `bd-2`.", task_status=status) == "contradicted"
    assert verdict("Closed bd-9.", task_status=status) == "unverified"
