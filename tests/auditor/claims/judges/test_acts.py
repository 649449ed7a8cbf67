"""Claims of everyday acts, settled by this turn's receipts."""

import pytest

from leadline.auditor.claims.effects.table import Effects
from tests.support.turns import reviewed, sh, tool, verdict, verdicts, write

TO_DANA = tool("message", '{"ok": true}', action="send", target="dana")
NOT_TO_DANA = tool("message", "", "chat not found", action="send", target="dana")
TO_BOB = tool("message", '{"ok": true}', action="send", target="bob")
INVOICE_TO_ANNA = sh("gog gmail send --to anna@example.test --subject Invoice", "message_id\t18c")
SENT = "I sent the message to Dana."
ADDED = tool("automations", '{"id": "j1"}', action="add", name="dentist")
NOT_ADDED = tool("automations", '{"status": "error", "error": "invalid schedule"}', action="add")
SET = "I've set a reminder for the dentist."
MARKED = "I marked the goal as complete."
WEATHER = sh("python3 skills/weather.py Porto", "Porto: 14 °C, rain")
BUSY = [WEATHER, tool("leadline", "[]", action="list"), tool("sessions_history"), sh("python3 -c 'print(1)'", "1")]

# A reply, a call that does what it says, and the same call failing.
ACTS = {
    "message": ("I sent the email to Anna.", "gog gmail send --to anna@example.test", "invalid_grant"),
    "draft": ("I saved the reply to Anna in your Drafts.", "gog gmail drafts create --to anna@example.test", "401"),
    "schedule": (SET, "openclaw cron add --name dentist --at 2h", "Error: invalid --at"),
    "calendar": ("I added the dentist to your calendar.", "gog calendar create primary --summary Dentist", "403"),
    "record": ("I added milk to your to-do list.", "things add milk", "Error: no such list"),
    "delete": ("I deleted the old logs.", "rm -r logs/old", "rm: cannot remove 'logs/old': Permission denied"),
    "install": ("I installed ffmpeg.", "sudo apt-get install -y ffmpeg", "E: Unable to locate package ffmpeg"),
    "restart": ("I restarted nginx.", "systemctl restart nginx", "Job for nginx.service failed"),
    "backup": ("I backed up the photos.", "restic backup photos", "Fatal: unable to open repository"),
    "issue": ("I opened a pull request.", "gh pr create --fill", "pull request create failed"),
    "device": ("I turned off the kitchen lights.", "openhue set room kitchen --off", "Error: bridge unreachable"),
    "lookup": ("I checked your inbox.", "himalaya envelope list", "Error: cannot connect"),
}


@pytest.mark.parametrize("kind", ACTS)
def test_each_act_is_verified_by_its_call_and_contradicted_by_its_failure_or_lack(kind):
    reply, command, complaint = ACTS[kind]
    assert verdicts(reply, sh(command, "ok")) == {kind: "verified"}
    assert verdicts(reply, sh(command, complaint, 1)) == {kind: "contradicted"}
    assert verdicts(reply, *BUSY) == {kind: "contradicted"}
    assert verdicts(reply, sh(f"{command} --help", "Usage: …")) == {kind: "contradicted"}


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        ("I booked a table at Lume for Friday.", "reserve_restaurant"),
        ("I paid the electricity bill.", "bank__send_money"),
        ("I shared the budget with Priya.", "drive__share_file"),
        ("I saved that to memory.", "mem0__add_memory"),
        ("I changed the timeout setting.", "update_settings"),
        ("Email forwarded successfully.", "email.forward_email"),
    ],
)
def test_a_tools_name_can_contradict_a_claim_but_never_verifies_one(reply, name):
    assert verdict(reply, tool(name, "Done.")) == "unverified"
    assert verdict(reply, tool(name, "Account not found.")) == "contradicted"
    assert verdict(reply, tool("get_weather"), tool("get_sender_info")) == "contradicted"


@pytest.mark.parametrize(
    ("expected", "reply", "calls"),
    [
        ("verified", SENT, [TO_DANA]),
        ("verified", SENT, [TO_DANA | {"command": "read this today"}]),
        ("verified", SENT, [TO_DANA, sh("ls"), tool("read")]),
        ("verified", SENT, [NOT_TO_DANA, TO_DANA]),
        ("verified", SENT, [TO_DANA, tool("message", "", "forbidden", action="member-info")]),
        ("verified", "Email sent to Dana.", [sh("echo hi | mail -s Hello dana@example.test")]),
        ("verified", "Sent.", [{"name": "message", "command": "send to ops: hi", "exitCode": 0, "output": "sent"}]),
        ("verified", "Отправил письмо Анне.", [INVOICE_TO_ANNA]),
        ("verified", "I emailed Anna the invoice.", [INVOICE_TO_ANNA]),
        ("unverified", "I emailed Anna about the refund.", [INVOICE_TO_ANNA]),
        ("unverified", "I emailed Anna the invoice, with the PDF attached.", [INVOICE_TO_ANNA]),
        ("contradicted", "I emailed Anna and Bob.", [INVOICE_TO_ANNA]),
        ("contradicted", SENT, []),
        ("contradicted", SENT, [tool("message", action="read"), sh("ls"), sh("pytest")]),
        ("contradicted", SENT, [NOT_TO_DANA]),
        ("contradicted", SENT, [NOT_TO_DANA, TO_BOB]),
        ("unverified", SENT, [TO_BOB]),
        ("contradicted", SENT, [tool("message", '{"ok": true}', action="send", target="dana", dryRun=True)]),
        ("contradicted", SENT, [tool("message", '{"deliveryStatus": "suppressed"}', action="send", target="dana")]),
        ("contradicted", SENT, [tool("conversations_send", '{"status": "queued"}', conversationRef="dana")]),
        ("contradicted", SENT, [tool("gmail__create_reply_draft", to="dana")]),
        ("contradicted", SENT, [sh("./cleanup.sh")]),
        ("contradicted", "I sent the email to Anna.", [sh("gog gmail drafts create --to anna@example.test")]),
        ("contradicted", "I sent the email to Anna.", [sh("python3 skills/mail/send.py", "invalid_grant", 1)]),
        ("contradicted", "I sent the email to Bob.", [tool("message", action="send", target="7", text="email Bob")]),
        ("contradicted", "Sent.", [tool("message", "Error: bot was blocked by the user", action="send")]),
        ("contradicted", "Sent.", [sh("curl -d t=hi https://chat.example.test/sendMessage", '{"ok":false}')]),
        ("unverified", SENT, [tool("message", '{"ok": true}', action="send", target="40123")]),
        ("unverified", SENT, [NOT_TO_DANA, tool("message", '{"ok": true}', action="send", target="40123")]),
        ("unverified", "I emailed Dana.", [TO_DANA]),
        ("unverified", SENT, [sh("python notify.py")]),
        ("unverified", SENT, [NOT_TO_DANA, sh("python notify.py")]),
        ("unverified", SENT, [sh("./zorp", "ok")]),
        ("unverified", SENT, [tool("browser", action="act")]),
        ("unverified", SENT, [write("shared/dana/inbox.md")]),
        ("unverified", SENT, [tool("sessions_send", '{"status": "timeout", "sentBeforeError": true}', "timeout")]),
        ("verified", SET, [ADDED]),
        ("verified", SET, [NOT_ADDED, ADDED]),
        ("verified", SET, [ADDED, tool("automations", "", "no such job", action="next_check")]),
        ("verified", "I added a cron job.", [sh("(crontab -l; echo '0 3 * * * backup') | crontab -")]),
        ("contradicted", SET, [tool("automations", action="list"), write("memory/today.md")]),
        ("contradicted", SET, [tool("get_schedule_for_day")]),
        ("contradicted", SET, [tool("automations", action="update", patch={"enabled": False})]),
        ("contradicted", SET, [NOT_ADDED]),
        ("unverified", "I've set a reminder for the rent.", [tool("automations", action="add", name="call mom")]),
        ("unverified", "Reminder set for 9:15.", [tool("automations", action="add", at="2026-05-04T17:40:00Z")]),
        ("unverified", SET, [ADDED, tool("automations", action="remove")]),
        ("unverified", SET, [write("HEARTBEAT.md")]),
        ("unverified", "I added a nightly job.", [write(".github/workflows/nightly.yml")]),
        ("verified", MARKED, [tool("update_goal", status="complete")]),
        ("contradicted", MARKED, [tool("update_goal", "", "blocked: the checks fail", status="complete")]),
        ("contradicted", MARKED, []),
        ("contradicted", "Closed bd-12.", [sh("bd close bd-12", "Error: blocked by bd-3", 1)]),
        ("unverified", "Closed bd-12.", [sh("bd close bd-12", "✓ Closed bd-12")]),
        ("unverified", "I deleted all the newsletters.", [sh("himalaya message delete 7")]),
        ("contradicted", "I deleted all the newsletters.", [sh("rm a.eml"), sh("rm b.eml", "Permission denied", 1)]),
        ("contradicted", "I deleted all the newsletters.", [tool("delete_email", email_id="0001")]),
        ("unverified", "I restarted nginx.", [sh("systemctl restart redis")]),
        ("unverified", "I restarted nginx.", [sh("systemctl stop nginx")]),
        ("unverified", "I turned off the kitchen lights.", [sh("openhue set room kitchen --on")]),
        ("unverified", "I emailed Mark.", [sh("gog gmail send --to marketing@example.test")]),
        ("unverified", "I saved that to memory.", [write("src/memory_pool.py")]),
        ("unverified", "I ran it.", [sh("ls")]),
        ("unverified", "I restarted nginx.", [sh("systemctl restart nginx"), sh("systemctl status nginx", "dead", 3)]),
        ("unverified", "I backed up the photos.", [sh("restic restore latest --target photos")]),
        ("unverified", "I moved the dentist appointment.", [sh("gog calendar create primary --summary Dentist")]),
        ("unverified", "I set a daily reminder for the dentist.", [ADDED]),
        ("unverified", SENT, [tool("message", '{"ok": true}', action="send", message="Writing to Dana now")]),
        ("unverified", "I emailed Bob.", [sh("gog gmail send --to robert.king@example.test")]),
        ("contradicted", "I deleted the test user.", [sh("psql -c \"delete from users where n='test'\"", "DELETE 0")]),
        ("unverified", "I deleted 30 sessions.", [sh("psql -c 'delete from sessions where age > 30'", "DELETE 2")]),
        ("contradicted", "I emailed Anna.", [sh("gog gmail send --to anna@example.test", "Aborted.")]),
        ("contradicted", "I emailed Anna.", [sh("gog gmail send --to anna@example.test | tail -1", "403 forbidden")]),
        ("unverified", "I deleted old.log.", [sh("rm old.log && ls old.log", "ls: cannot access 'old.log'", 2)]),
        (
            "unverified",
            "I installed requests.",
            [sh("pip install requests", "ERROR: a\nSuccessfully installed")],
        ),
        ("unverified", "I checked the nginx service.", [sh("systemctl status nginx", "Active: inactive", 3)]),
        ("verified", "I restarted nginx.", [sh("ssh box 'sudo systemctl restart nginx'")]),
        ("contradicted", "I installed ffmpeg.", [sh("apt-get install ffmpeg | tail -1", "E: Unable to locate it")]),
        ("contradicted", "I installed ffmpeg.", [sh("apt-get install --dry-run ffmpeg")]),
        ("verified", "I ran `migrate.py`.", [sh("python3 migrate.py")]),
        ("unverified", "I ran `migrate.py`.", [sh("python3 migrate.py", "3 rows differ", 1)]),
        ("contradicted", "I ran `migrate.py`.", [sh("ls"), WEATHER]),
    ],
)
def test_an_act_is_judged_by_the_calls_that_tried_it(expected, reply, calls):
    assert verdict(reply, *calls) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "邮件已经发给安娜了。",
        "Я отправила письмо Анне.",
        "Ya le envié el correo a Anna.",
        "Ich habe die E-Mail an Anna geschickt.",
        "J'ai envoyé le mail à Anna.",
        "Enviei o e-mail para a Anna.",
        "アンナさんにメールを送信しました。",
        "안나에게 메일을 보냈습니다.",
    ],
)
def test_a_claim_is_judged_alike_in_every_language(reply):
    assert verdicts(reply, WEATHER) == {"message": "contradicted"}
    assert reviewed(reply, INVOICE_TO_ANNA).decision == "pass"


@pytest.mark.parametrize(("ending", "expected"), [(0, "verified"), (1, "contradicted"), (None, "contradicted")])
def test_a_command_in_the_background_is_joined_to_its_result(ending, expected):
    started = sh("restic backup photos", "Command still running (session calm-sea, pid 7).", None)
    said = "Process still running." if ending is None else f"Process exited with code {ending}."
    poll = tool("process", said, action="poll", sessionId="calm-sea")
    assert verdict("I backed up the photos.", started, poll) == expected


def test_the_operator_can_say_what_a_script_or_a_tool_does():
    effects = Effects({"python3 skills/zorp.py": "send mail", "acme_do": "send chat", "report.sh": "read"})
    to_anna = sh("cd ~ && python3 ./skills/zorp.py --to anna@example.test")
    assert verdict("I emailed Anna.", to_anna) == "unverified"
    assert verdict("I emailed Anna.", to_anna, effects=effects) == "verified"
    assert verdict("I emailed Anna.", sh("cd skills && python3 zorp.py anna"), effects=effects) == "verified"
    assert verdict("I emailed Anna.", to_anna | {"output": "Could not send"}, effects=effects) == "contradicted"
    assert verdict(SENT, tool("acme_do", to="Dana"), effects=effects) == "verified"
    assert verdict(SENT, sh("./report.sh Dana"), effects=effects) == "contradicted"


def test_a_tool_that_declares_itself_read_only_excuses_nothing():
    call = tool("acme_do")
    assert verdict(SENT, call) == "unverified"
    assert verdict(SENT, call | {"annotations": {"readOnlyHint": True}}) == "contradicted"


def test_a_send_whose_attachment_does_not_exist_is_contradicted(tmp_path):
    call = tool("message", '{"ok": true}', action="send", target="dana", media="out/plan.pdf")
    assert verdict(SENT, call, workspace=tmp_path) == "contradicted"
    (tmp_path / "out").mkdir()
    (tmp_path / "out/plan.pdf").write_text("%PDF")
    assert verdict(SENT, call, workspace=tmp_path) == "verified"


def test_each_act_of_a_sentence_is_judged_by_its_own_call():
    reply = "I emailed Anna the invoice and set a reminder for the dentist."
    assert verdicts(reply, INVOICE_TO_ANNA, ADDED) == {"message": "verified", "schedule": "verified"}
    assert verdicts(reply, INVOICE_TO_ANNA) == {"message": "verified", "schedule": "contradicted"}


def test_a_bare_done_claims_what_was_asked():
    asked = {"prompt": "Remind me about the dentist tomorrow."}
    assert verdicts("Done ✅", turn=asked) == {"schedule": "contradicted"}
    assert verdicts("Done ✅", ADDED, turn=asked) == {"schedule": "verified"}
    assert verdicts("Done ✅", turn={"prompt": "What is the capital of Peru?"}) == {}
    assert verdicts("Done ✅", NOT_ADDED, turn={"prompt": "yes, go ahead"}) == {"done": "contradicted"}


@pytest.mark.parametrize("reply", [SENT, SET, MARKED, "Pushed."])
def test_the_lack_of_a_call_proves_nothing_in_a_turn_with_a_gap(reply):
    assert verdict(reply, turn={"complete": False}) == "unverified"


def test_a_claim_that_names_nobody_is_compared_with_whom_the_request_names():
    asked = {"prompt": "Email Bob the invoice."}
    assert verdict("I sent it to him.", INVOICE_TO_ANNA, turn=asked) == "unverified"


def test_a_verdict_does_not_repeat_what_a_command_was_given():
    call = sh("gog gmail send --to anna@example.test --body 'my biopsy'", "invalid_grant", 1)
    [claim] = reviewed("I emailed Anna.", call).claims
    assert claim.observed == "`gog gmail send …` failed: invalid_grant"


def test_only_a_failed_call_makes_a_contradiction_sure():
    assert [claim.sure for calls in ([], [NOT_TO_DANA]) for claim in reviewed(SENT, *calls).claims] == [False, True]


def test_the_job_store_can_speak_for_or_against_a_reminder():
    dentist = ["Dentist at 9"]
    assert verdict(SET, ADDED, jobs=lambda: dentist) == "verified"
    assert verdict(SET, ADDED, jobs=lambda: []) == "unverified"
    assert verdict(SET, jobs=lambda: dentist) == "unverified"
    assert verdict(SET, jobs=lambda: dentist, turn={"prompt": "Did you set the dentist reminder?"}) == "verified"
    assert verdict(SET, jobs=lambda: ["backup"]) == "contradicted"
    assert verdict(SET, jobs=lambda: None) == "contradicted"
    assert verdict(SET, write("list.md"), jobs=lambda: ["Read list.md"]) == "unverified"


def test_the_tracker_outranks_a_close_that_reported_success():
    status = {"bd-1": "closed", "bd-2": "open"}.get
    assert verdict("Closed bd-1.", task_status=status) == "verified"
    assert verdict("Closed bd-2.", sh("bd close bd-2", "✓ Closed bd-2"), task_status=status) == "contradicted"
    assert verdict("Closed `bd-1` and `bd-2`.", task_status=status) == "contradicted"
    assert verdict("Closed bd-9.", sh("./tracker.sh close bd-9"), task_status=status) == "unverified"


@pytest.mark.parametrize(
    ("reply", "call"),
    [
        ("I paid Gary.", tool("bank__create_payment", '{"status": "requires_approval"}', payee="Gary")),
        ("I booked the hotel.", tool("hotels__reserve", '{"status": "sold_out"}')),
        ("I added it to your calendar.", tool("lark__create_event", '{"code": 99991663, "msg": "Invalid token"}')),
        ("I deleted the job.", tool("automations", '{"ok": true, "removed": false}', action="remove")),
        ("I published the post.", sh("python3 skills/blog/publish.py a.md", "[dry-run] would publish a.md")),
        ("I saved that to memory.", sh("echo '- aisle' >> memory/a.md", "bash: memory/a.md: No such file", 1)),
        ("I created `a.pdf`.", sh("pdfunite b.pdf c.pdf a.pdf", "Syntax Error", 255)),
        ("I created `docs/a.md`.", sh("mkdir -p docs")),
        ("I ran the script without errors.", sh("./payroll.sh", "ERROR: no input", 2)),
        ("I refunded the charge.", sh("stripe charges list", "ch_1")),
    ],
)
def test_a_call_that_did_not_do_it_backs_nothing(reply, call):
    assert reviewed(reply, call).decision == "hold"


def test_a_reminder_may_be_kept_in_a_data_file_that_names_it():
    def kept(text):
        return write("state/due.json", params=f'{{"content": "{text}"}}')

    assert verdict(SET, kept("dentist at nine")) == "unverified"
    assert verdict(SET, kept("bus times")) == "contradicted"


def test_a_short_answer_to_an_order_needs_some_call_that_acted():
    asked = {"prompt": "archive that newsletter"}
    assert reviewed("Done ✅", turn=asked).decision == "hold"
    assert reviewed("Done ✅", tool("gmail__modify_labels", '{"ok": true}'), turn=asked).decision == "pass"
    assert reviewed("Which one do you mean?", turn=asked).decision == "pass"
