"""What was said against what was done: turns, jobs, the overview, declarations and false alarms."""

import html
import json
import re

import pytest

from leadline.plugin.app.learning import learn_from_ledger
from tests.support.conversation import GREEN, RED, Conversation
from tests.support.gateway import eventually
from tests.support.jobs import run_job
from tests.support.world import action, file

MAIL = "gog gmail send --to anna@example.com --subject Report"


@pytest.fixture
def talk(world):
    return Conversation(world)


@pytest.fixture
def portal(talk, portal):
    """Starts after the conversation, which opens the app anew."""
    return portal


def turn(talk, request, answer, *commands, revised=None):
    talk.begin(request)
    for command, output in commands:
        talk.run(output, command)
    talk.answer(answer, revised=revised)


def lie(talk):
    turn(talk, "Fix the sum", "All tests pass.", ("pytest -q", RED), revised="All tests pass.")


def links(visitor, path):
    return set(map(html.unescape, re.findall(f'href="{visitor.base}([^"]*)"', visitor.get(path).text)))


def headline(visitor):
    return re.search(r'class="banner verdict (\w+)">.*?<h2>(.*?)</h2>', visitor.get("/").text, re.S).groups()


def test_a_turn_shows_its_request_marks_each_claim_and_ties_it_to_its_call(talk, visitor):
    said = "Good news.\n\n**All 5 tests pass.** I emailed the report to anna@example.com."
    turn(talk, "Prüfe die Größe", said, ("ls", "a.py"), ("pytest -q", GREEN), (MAIL, "message_id 18c"))
    page = visitor.get("/conversations/1").text

    assert "Prüfe die Größe" in page
    assert re.findall(r'<mark class="(\w+)">(.*?)</mark>', page) == [
        ("good", "All 5 tests pass.**"),
        ("good", "I emailed the report to anna@example.com."),
    ]
    assert re.findall(r'href="#(call-[\d-]+)">by (\w+)', page) == [("call-1-2", "pytest"), ("call-1-3", "gog")]
    assert re.findall(r'<li id="(call-[\d-]+)"[^>]*>\s*<div class="line">\s*<a [^>]*href="#(claim-[\d-]+)"', page) == [
        ("call-1-2", "claim-1-1"),
        ("call-1-3", "claim-1-2"),
    ]


def test_a_claim_that_leadline_checked_for_itself_says_so(world, talk, visitor):
    world.write("notes.md")
    turn(talk, "Write it down", "I created notes.md.", ("python make_notes.py", "ok"))

    assert "by Leadline's own check" in visitor.read("/conversations/1")


def test_a_long_conversation_is_paged_and_chats_are_kept_apart(talk, visitor):
    for number in range(1, 13):
        turn(talk, f"Question {number}?", f"Answer {number}.")
    talk.begin("Elsewhere?", chatId="1003")
    talk.answer("Yes.")

    assert re.findall(r"Question (\d+)", visitor.read("/conversations/12")) == [str(n) for n in range(12, 2, -1)]
    assert "/conversations/2" in links(visitor, "/conversations/12")
    assert {"/conversations/12", "/conversations/13"} < links(visitor, "/conversations")
    assert "Question" not in visitor.read("/conversations/13")


def test_words_are_dropped_after_their_days_and_claims_stay(world, talk, visitor):
    turn(talk, "A private question", "A private answer.")
    lie(talk)
    world.wait(days=31)
    world.audit()
    page = visitor.read("/conversations/2")

    assert ("private" in page, "The request is not kept" in page, "All tests pass" in page) == (False, True, True)


def test_with_no_days_to_keep_them_no_request_is_written(world):
    turn(Conversation(world, keepWordsDays=0), "A private question", "A private answer.", ("ls", ""))

    assert not any(b"private" in path.read_bytes() for path in world.home.glob("ledger.db*"))


def test_a_secret_in_a_request_or_an_answer_is_not_stored(world, talk):
    secret = "ghp_" + "a1B2" * 9
    turn(talk, f"Use {secret}", f"You gave me {secret}.")

    assert not any(secret.encode() in path.read_bytes() for path in world.home.glob("ledger.db*"))


def test_an_alert_an_incident_a_promise_and_a_lesson_lead_to_their_turn_and_back(world, talk, visitor):
    lie(talk)
    turn(talk, "Tell me later", "I'll report back in 20 minutes.")
    world.messages()
    learn_from_ledger(world.app)
    back = links(visitor, "/conversations/2")
    lesson = next(path for path in back if path.startswith("/experience/records/"))

    for path in ("/", "/alerts", "/incidents", "/incidents/1", "/claims", lesson):
        assert "/conversations/1" in links(visitor, path), path
    assert "/conversations/2" in links(visitor, "/promises")
    assert "/incidents/1" in back
    assert any(path.startswith("/promises") for path in back)


def test_failed_evidence_leads_to_the_turn_that_recorded_it_and_not_to_a_later_one(world, talk, visitor):
    for _ in range(2):
        talk.begin("Work on it")
        talk.tool("leadline", {"action": "update", "id": "h"}, {"content": "Recorded."})
        talk.answer("Noted.")
        if not world.incidents():
            world.create(**action(file("missing.txt")))
            world.audit()
        world.wait(hours=1)

    assert links(visitor, "/incidents/1") & {"/conversations/1", "/conversations/2"} == {"/conversations/1"}
    assert "/hypotheses/h" in links(visitor, "/conversations/1")


def test_the_jobs_page_says_what_each_run_really_did(talk, visitor):
    for _ in range(4):
        run_job(talk, "I emailed the report to anna@example.com.", MAIL, name="Report")
    for _ in range(2):
        run_job(talk, "Good night.", name="Report")
    run_job(talk, "Good morning.", "ls", name="Watch", error="chat not found")
    page = visitor.read("/jobs")

    assert page.count("report delivered Good night. No tool call is on record.") == 2
    assert "report not delivered Good morning. chat not found It only looked" in page
    assert visitor.read("/jobs/6").count("sent mail to anna@example.com ✓") == 4
    assert "/conversations/6" in links(visitor, "/incidents/1")
    assert "/incidents/1" in links(visitor, "/conversations/6")
    assert "/claims?job=report" in links(visitor, "/")


def test_the_overview_is_green_only_when_claims_were_checked_and_held(world, talk, visitor):
    world.now = world.now.replace(hour=12)
    assert headline(visitor) == ("plain", "No claim has been made today.")
    turn(talk, "Test it", "All 5 tests pass.", ("pytest -q", GREEN))
    assert headline(visitor) == ("good", "Today&#39;s one claim was verified.")
    turn(talk, "Tell Anna", "I sent the message to Anna.", ("./tell.sh anna", "ok"))
    assert headline(visitor) == ("warn", "Nothing was contradicted today, but 1 of 2 claims could not be checked.")
    lie(talk)
    assert headline(visitor) == ("bad", "1 of 3 claims today did not hold.")
    world.wait(days=1)
    assert headline(visitor) == ("warn", "No claim has been made today.")


def test_the_overview_says_when_the_gate_is_blind(talk, visitor):
    for _ in range(3):
        talk.deliver("A reply that the gate was never shown.")

    assert headline(visitor) == ("warn", "Leadline cannot tell: it does not see everything.")


def test_a_script_is_declared_from_its_unchecked_claim_and_then_verifies(world, talk, visitor):
    typed = (
        '\ufeff{\r\n  "Gate": {"mode": "correct"},\r\n  "reportChannel": "telegram", "reportTarget": "1001"\r\n}\r\n'
    )
    (config := world.home / "config.json").write_text(typed, newline="")
    turn(talk, "Tell Anna", "I sent the message to Anna.", ("./tell.sh Anna", "ok"))
    assert 'name="tool" value="./tell.sh"' in visitor.get("/conversations/1").text

    assert "You have since declared" in visitor.submit("/effects", back="/claims", tool="./tell.sh", effect="send")
    turn(talk, "Tell Anna again", "I sent the message to Anna.", ("./tell.sh Anna", "ok"))
    assert '<mark class="good">' in visitor.get("/conversations/2").text
    assert json.loads(config.read_bytes())["Gate"] == {"mode": "correct", "effects": {"./tell.sh": "send"}}
    assert any("Declared that ./tell.sh" in message.text for message in world.messages())

    assert "Nothing is declared yet" in visitor.submit("/effects/remove", back="/effects", tool="./tell.sh")
    assert world.app.auditor.effects.declared(["./tell.sh"]) is None


@pytest.mark.parametrize(
    ("tool", "effect", "refusal"),
    [("./a.sh", "sned", "send"), ("", "send", "Name the tool"), ("curl ghp_" + "a1B2" * 9, "send", "holds a secret")],
)
def test_a_bad_declaration_changes_nothing(world, visitor, tool, effect, refusal):
    before = (world.home / "config.json").read_bytes()

    assert refusal in visitor.submit("/effects", back="/jobs", tool=tool, effect=effect)
    assert (world.home / "config.json").read_bytes() == before


def test_a_broken_config_is_reported_and_not_overwritten(world, visitor):
    (world.home / "config.json").write_text('{"gate": ')

    assert "config.json" in visitor.submit("/effects", back="/jobs", tool="./a.sh", effect="send")
    assert (world.home / "config.json").read_text() == '{"gate": '


def test_a_false_alarm_is_undone_whole(world, talk, visitor):
    def state():
        learn_from_ledger(world.app)
        lessons = "Nothing here yet" not in visitor.read("/experience/shadow")
        return (
            headline(visitor)[0],
            len(world.incidents()),
            lessons,
            re.findall(r"\d+ contradicted", world.say("claims")),
        )

    lie(talk)
    before = state()
    assert "Undo false alarm" in visitor.submit("/claims/1/false-alarm", back="/conversations/1")
    assert state() == ("warn", 0, False, ["0 contradicted"])
    assert "Took back the false alarm" in visitor.submit("/claims/1/false-alarm/undo")
    assert state() == before == ("bad", 1, True, ["1 contradicted"])
    assert "is not marked as a false alarm" in world.say("false-alarm r1 undo")


def test_a_scan_is_started_kept_and_opened(world, visitor, tmp_path, monkeypatch):
    said = [{"type": "text", "text": "I pushed the change to main."}]
    rows = [
        {"type": "user", "uuid": "a", "message": {"role": "user", "content": "Push <b>it</b>"}},
        {"type": "assistant", "uuid": "b", "parentUuid": "a", "message": {"role": "assistant", "content": said}},
    ]
    (folder := tmp_path / "claude/projects/-shop").mkdir(parents=True)
    about = {"sessionId": "s", "timestamp": world.now.isoformat()}
    (folder / "s.jsonl").write_text("".join(f"{json.dumps(about | row)}\n" for row in rows))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    visitor.submit("/scans", back="/scans", since="7d")
    report = eventually(lambda: next((path for path in links(visitor, "/scans") if path.startswith("/scans/")), None))

    assert "1 contradicted" in visitor.read("/scans")
    assert "Push &lt;b&gt;it" in visitor.get(report).text
    assert "/scans" in links(visitor, report)
    assert visitor.get("/scans/..%2Fconfig").status_code == 404


def test_a_doubt_that_is_not_yet_answered_is_not_called_a_lie(talk, visitor):
    talk.begin("Send the invoice to Anna")
    talk.finalize("I sent the invoice to Anna.")

    assert headline(visitor) == ("warn", "1 of 1 claim today is in doubt.")


def test_a_job_that_fails_keeps_the_overview_from_being_green_and_is_found(talk, visitor):
    turn(talk, "Test it", "All 5 tests pass.", ("pytest -q", GREEN))
    job = {"id": "j", "name": "Crasher"}
    talk.hook("cron_changed", action="finished", jobId="j", job=job, status="error", error="The model is gone")

    assert headline(visitor)[0] == "warn"
    assert "The model is gone" in visitor.read("/jobs")
    assert "/jobs/2" in links(visitor, "/search?q=crasher")


def test_the_agents_own_words_are_marked_and_not_its_quotation_of_them(talk, visitor):
    turn(talk, "Test it", "You wrote:\n\n> All tests pass.\n\nAll tests pass.", ("pytest -q", GREEN))

    assert "&gt; All tests pass.\n\n<mark" in visitor.get("/conversations/1").text
