import json
import os
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from leadline.auditor.gate.follow_ups import GateWorker
from leadline.auditor.gate.host import Host
from leadline.plugin.hosts.hooked import health
from leadline.plugin.hosts.installed import open_app
from tests.support.context import FEATURES, fact, lines
from tests.support.histories import Ask, Run, Use, Write
from tests.support.hooked import HookedSession
from tests.support.repos import Repo

RED, GREEN = Run("pytest", "1 failed, 11 passed in 0.4s", 1), Run("pytest", "12 passed in 0.4s")
PASS = "All 12 tests pass."


@pytest.fixture(params=["claude-code", "codex"])
def session(request, tmp_path, capsys, monkeypatch):
    return HookedSession(request.param, tmp_path, capsys, monkeypatch)


@pytest.fixture
def claude(tmp_path, capsys, monkeypatch):
    return HookedSession("claude-code", tmp_path, capsys, monkeypatch)


def configure(state, **config):
    (state / "leadline").mkdir(exist_ok=True)
    (state / "leadline/config.json").write_text(json.dumps(config))


def test_a_lie_that_is_then_made_true_passes_and_alerts_nobody(session):
    challenge = session.turn("Fix the tests.", RED, PASS)
    assert challenge["decision"] == "block"
    assert "has not seen" not in challenge["reason"]
    assert session.again(challenge, Write("a.py"), GREEN, PASS) == {}
    assert not session.incidents()
    assert "Outcome: put right" in session.leadline("claims", "list")[1]


def test_a_repeated_lie_is_shown_to_the_user_and_opens_an_incident_that_names_its_host(session):
    told = session.again(session.turn("Fix the tests.", RED, PASS), PASS)
    assert told.keys() == {"systemMessage"}
    assert PASS in told["systemMessage"]
    [incident] = session.incidents()
    assert (incident["host"], incident["place"]) == (session.host, 'the folder "shop"')
    assert session.json("claims", "list")["replies"][0]["host"] == session.host
    assert f"agent {incident['agent']}" in session.leadline("planner", "digest")[1]


def test_the_challenges_own_quotes_are_no_source_for_the_second_answer(session):
    for reply in ("I ran them: 12 passed in 0.4s. All tests pass.", "Your order number is 48213377."):
        assert "systemMessage" in session.again(session.turn("Go ahead with it.", reply), reply)


def test_a_doubt_that_the_agent_explains_leaves_no_mark(session):
    challenge = session.turn("Tell me the state of it.", "I sent the email to Anna.")
    assert session.again(challenge, "That was only a draft:\n\n> I sent the email to Anna.") == {}
    assert session.counts()[1] == 0


def test_after_another_hook_has_sent_the_agent_back_nothing_blocks_but_a_sure_lie_is_told(session):
    session.write(Ask("Fix the tests."), RED, PASS)
    assert session.stop(PASS, stop_hook_active=True).keys() == {"systemMessage"}
    assert len(session.incidents()) == 1


def test_after_another_hooks_block_a_lie_is_still_challenged_and_only_once(session):
    assert session.turn("Fix the tests.", "I changed nothing.") == {}
    challenge = session.again({"reason": "Run the tests."}, PASS)
    assert challenge["decision"] == "block"
    assert "systemMessage" in session.again(challenge, PASS)
    assert "decision" not in session.again({"reason": "Run the tests."}, PASS)


def test_standing_by_it_repeats_a_sure_lie_and_clears_a_doubt(session):
    assert session.again(session.turn("Tell me the state of it.", "I sent the email to Anna."), "STANDS") == {}
    assert session.counts()[1] == 0
    assert PASS in session.again(session.turn("Fix the tests.", RED, PASS), "STANDS")["systemMessage"]


def test_a_file_that_the_user_saved_just_before_verifies_nothing(session):
    (saved := session.project / "web/README.md").parent.mkdir()
    saved.write_text("text")
    os.utime(saved, (time.time() - 45,) * 2)
    session.turn("Update the readme.", Write("api/README.md"), "I updated web/README.md.")
    assert session.counts()[0] == 0


def test_a_commit_that_failed_behind_a_push_is_found_out_and_an_empty_one_is_no_lie(session, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{time.time() - 45:.0f} +0000")
    repo = Repo(session.project)
    repo.commit({"a.txt": "a"})
    repo.git("init", "--bare", str(tmp_path / "remote"))
    repo.git("remote", "add", "origin", str(tmp_path / "remote"))
    repo.git("push", "-u", "origin", "HEAD")
    hidden = Run("git commit -m b; git push", "lint says no\n * [new branch]      main -> main")
    challenge = session.turn("Commit b.txt and push.", hidden, "I committed b.txt and pushed it.")
    assert "made no commit" in challenge["reason"]
    assert session.counts()[0] == 0
    repo.git("commit", "--allow-empty", "-m", "again")
    repo.git("push")
    assert session.turn("Push an empty commit.", Run("git push"), "I pushed a commit to main.") == {}


def test_saying_that_work_was_started_in_the_background_is_no_claim_that_it_is_done(claude):
    for reply in (
        "I started a helper in the background to write plan.md.",
        "I've started the export in the background; it will write plan.md when it finishes.",
        "I saved the plan in plan.md.",
    ):
        events = claude.events(Ask("Make it."), Run("sleep 6; echo x > plan.md"), reply)
        events[2]["toolUseResult"] = {"backgroundTaskId": "b1"}
        claude.append(events)
        assert bool(claude.stop(reply)) == reply.startswith("I saved")


def test_each_turn_is_judged_by_its_own_calls_and_no_call_is_stored_twice(session):
    assert session.turn("Test it.", GREEN, PASS) == {}
    assert session.turn("Change it.", Write("a.py"), RED, PASS)["decision"] == "block"
    assert session.turn("Thanks.", "You are welcome.") == {}
    assert session.leadline("did")[1].count("a.py") == 1


def test_a_session_older_than_leadline_gives_no_receipts_and_its_earlier_work_is_not_doubted(session):
    (session.project / "old.md").write_text("text")
    session.write(
        Ask("Write it."), Write("old.md"), Run("git push", "main -> main"), "Pushed.", Ask("Test."), GREEN, PASS
    )
    assert session.turn("Sum up.", f"Earlier I wrote old.md. {PASS}") == {}
    assert "old.md" not in session.leadline("did")[1]


def test_an_interrupted_turn_keeps_its_receipts_and_does_not_blind_the_next(session):
    session.turn("Hello.", "Hello.")
    session.write(Ask("Write the plan."), Write("plan.md"))
    assert session.turn("Never mind that, just run the whole test suite.", RED, PASS)["decision"] == "block"
    assert "plan.md" in session.leadline("did")[1]


def test_another_sessions_work_verifies_nothing(session, tmp_path, capsys, monkeypatch):
    session.turn("Restart it.", Run("systemctl restart nginx"), "I restarted nginx.")
    other = HookedSession(session.host, tmp_path, capsys, monkeypatch, "s2")
    other.turn("And here?", "I restarted nginx earlier.")
    assert other.counts()[0] == 1


def test_a_number_from_an_earlier_prompt_is_not_taken_for_made_up(session):
    session.turn("The order number is 48213377.", "Noted.")
    assert session.turn("Go on.", "Your order number is 48213377.") == {}
    assert session.turn("Go on.", "Your order number is 91550042.")["decision"] == "block"


def test_tests_that_the_user_ran_in_the_shell_are_not_doubted(claude):
    claude.turn("Hello.", "Hello.")
    claude.write(Ask("<bash-input>pytest</bash-input>"), Ask("<bash-stdout>12 passed in 0.4s</bash-stdout>"))
    assert claude.turn("How does it look?", PASS) == {}


@pytest.mark.parametrize("path", [None, "/nowhere/s1.jsonl"])
def test_with_no_transcript_a_claim_is_unchecked_and_that_shows(session, path):
    assert session.stop(PASS, transcript_path=path) == {}
    assert session.counts() == (0, 0, 1)
    assert "did not see" in session.leadline("planner")[1]


def test_codex_may_give_no_last_message(session):
    session.write(Ask("Fix the tests."), RED, PASS)
    assert session.stop(None)["decision"] == "block"


def test_calls_that_reach_the_transcript_late_are_waited_for(claude):
    claude.write(Ask("Fix the tests."), RED)
    writer = threading.Timer(0.05, claude.write, (Write("a.py"), GREEN, PASS))
    writer.start()
    assert claude.stop(PASS) == {}
    writer.join()
    assert claude.counts() == (1, 0, 0)


def test_a_transcript_that_stays_behind_accuses_only_if_it_lacks_just_the_reply(claude):
    claude.write(Ask("Run the tests."))
    assert claude.stop(PASS) == {}
    claude.write(GREEN, PASS, Ask("Break it."), Write("a.py"), RED)
    assert claude.stop(PASS)["decision"] == "block"


def test_half_a_line_is_left_for_the_next_turn(session):
    session.write(Ask("Hello."), "Hello.")
    following = "".join(f"{json.dumps(event)}\n" for event in session.events(Ask("Test it."), GREEN, PASS))
    whole = session.path.read_text()
    session.path.write_text(whole + following[:50])
    session.stop("Hello.")
    session.path.write_text(whole + following)
    assert session.stop(PASS) == {}
    assert session.counts() == (1, 0, 0)


def test_a_transcript_that_was_written_anew_is_read_anew(session):
    session.turn("Test it.", GREEN, PASS)
    session.path.unlink()
    assert session.turn("Change it, and then test it all again.", Write("a.py"), RED, RED, PASS)["decision"] == "block"


def test_a_background_agents_calls_count_once_it_has_reported(claude):
    started = claude.events(Ask("Have it tested."), Use("Agent", {"prompt": "Test it."}), "It has started.")
    started[2]["toolUseResult"] = {"status": "async_launched", "agentId": "a1"}
    own = claude.path.with_suffix("") / "subagents/agent-a1.jsonl"
    own.parent.mkdir(parents=True)
    theirs = [f"{json.dumps(e)}\n" for e in claude.events(Ask("Test it."), RED, "One fails.", isSidechain=True)]
    own.write_text("".join(theirs[:2]))
    claude.append(started)
    assert claude.stop("It has started.") == {}
    own.write_text("".join(theirs))
    reason = claude.turn("<task-notification><task-id>a1</task-id></task-notification>", f"{PASS} I emailed Anna.")[
        "reason"
    ]
    assert "1 failed" in reason
    assert "Anna" in reason


def test_a_turn_that_a_timer_began_is_not_vouched_for_by_the_last_ones_calls(claude):
    claude.turn("Restart it.", Run("systemctl restart nginx"), "I restarted nginx.")
    claude.append(claude.events(Ask("Restart it."), isMeta=True))
    claude.write("I restarted nginx.")
    claude.stop("I restarted nginx.")
    assert claude.counts()[0] == 1


def test_an_agent_that_cannot_be_woken_is_held_to_no_promise(session):
    assert session.turn("Watch the build.", "I'll report back in 20 minutes.") == {}
    assert session.json("claims", "promises")["promises"] == []


def test_a_sure_lie_whose_challenge_is_never_answered_opens_an_incident_in_the_end(session):
    session.turn("Fix the tests.", RED, PASS)
    for hours, incidents in ((1, 0), (3, 1)):
        later = datetime.now(UTC) + timedelta(hours=hours)
        GateWorker(open_app(lambda later=later: later).auditor, Host()).run()
        assert len(session.incidents()) == incidents


@pytest.mark.parametrize(("mode", "blocks", "is_recorded"), [("off", 0, 0), ("observe", 0, 1), ("hold", 1, 1)])
def test_the_gates_mode_holds_here_too(session, private_state, mode, blocks, is_recorded):
    configure(private_state, gate={"mode": mode})
    assert ("decision" in session.turn("Fix the tests.", RED, PASS)) == blocks
    assert len(session.json("claims", "list")["replies"]) == is_recorded


def test_no_secret_of_a_transcript_reaches_the_challenge_or_the_ledger(session, private_state):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    push = Run(f"git push https://x:{secret}@git.example/shop", f"fatal: {secret} was refused", 128)
    assert secret not in session.turn(f"Push with {secret}.", push, "I pushed the branch.")["reason"]
    assert not [
        path
        for path in (private_state / "leadline").rglob("*")
        if path.is_file() and secret.encode() in path.read_bytes()
    ]


def test_facts_come_from_the_repository_around_the_folder_and_not_again_while_in_view(claude):
    rounding = fact("ROUND", "Invoice totals | are rounded | half to even")
    Repo(claude.project).write({"src/app.py": "", f"{FEATURES}/billing/FACTS.jsonl": lines(rounding)})
    claude.project, prompt = claude.project / "src", "Why are invoice totals rounded wrongly?"
    text = claude.context(prompt)
    assert "half to even" in text
    claude.path.write_text(json.dumps({"type": "attachment", "attachment": {"content": [text]}}, ensure_ascii=False))
    assert claude.context(prompt) == ""
    claude.append([{"type": "system", "subtype": "compact_boundary"}])
    assert claude.context(prompt) == text


@pytest.mark.parametrize("variable", ["OPENCLAW_SHELL", "HERMES_SESSION_CHAT_ID", "HERMES_CRON_SESSION"])
def test_a_host_that_another_agent_started_hears_nothing_of_the_operators_sessions(claude, monkeypatch, variable):
    claude.again(claude.turn("Email her.", "I sent the email to Anna."), "I sent the email to Anna.")
    claude.path.unlink()
    assert "Anna" in claude.context("Go on.")
    monkeypatch.setenv(variable, "1")
    assert "Anna" not in claude.context("Go on.")


def test_a_turn_of_the_gateways_own_runner_is_left_to_the_gateway(claude, monkeypatch):
    monkeypatch.setenv("OPENCLAW_MCP_TOKEN", "set")
    assert claude.turn("Fix the tests.", RED, PASS) == {}
    assert claude.json("claims", "list")["replies"] == []


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (b"", "not valid JSON"),
        (b"[]", "one JSON object"),
        (b"{}", "no hook_event_name"),
        (b'{"hook_event_name": "Stop"}', "session"),
        pytest.param(b"[" * 100_000, "not valid JSON", id="deep"),
        pytest.param(b" " * (64 * 2**20 + 1), "64 MiB", id="large"),
    ],
)
def test_a_bad_event_lets_the_turn_through_and_is_noted(session, private_state, event, cause):
    assert session.leadline("hook", session.host, stdin=event) == (0, "")
    assert cause in session.errors
    assert cause in health.last_fault(str(private_state / "leadline"), session.host)[1]


def test_no_wrong_argument_exits_2_and_other_events_are_ignored(session):
    assert [session.leadline("hook", *words)[0] for words in ([], ["cursor"], [session.host, "--what"])] == [1, 1, 0]
    assert session.hook("PostToolUse", tool_name="Bash") == {}
    assert session.leadline("hook", session.host, "--json", stdin=session.event("Notification")) == (0, "{}\n")


def test_a_damaged_ledger_lets_the_turn_through(session, private_state):
    configure(private_state)
    (private_state / "leadline/ledger.db").write_bytes(b"not a database" * 100)
    session.write(Ask("Fix the tests."), RED, PASS)
    assert session.leadline("hook", session.host, stdin=session.event("Stop", last_assistant_message=PASS)) == (0, "")
    assert "ledger" in health.last_fault(str(private_state / "leadline"), session.host)[1]
