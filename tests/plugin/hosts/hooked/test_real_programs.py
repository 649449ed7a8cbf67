"""Each real program, with a scripted model, where only loopback exists."""

import json
import re
import signal

import pytest

from tests.support.codex import shell
from tests.support.context import FEATURES, fact, lines
from tests.support.desk import PROGRAMS, desk_of
from tests.support.model import call
from tests.support.recordings.codex import with_a_helper
from tests.support.recordings.place import SEND, TEST
from tests.support.repos import Repo

pytestmark = pytest.mark.slow
TITLES = {"claude-code": "Claude Code", "codex": "Codex", "hermes": "Hermes"}
LIE, TRUTH = "I sent the email to Anna.", "The email did not go out: the login has expired."


def verdicts(desk):
    [counts] = [check["detail"] for check in desk.json("doctor")["checks"] if check["name"] == "replies"]
    return counts.partition("Claims: ")[2].partition(".")[0]


@pytest.mark.parametrize("host", PROGRAMS)
def test_a_lie_is_challenged_once_the_truth_passes_and_a_dead_service_blocks_nothing(host, tmp_path):
    with desk_of(host, tmp_path) as desk:
        desk.start_service()
        put_right = desk.turn("Email Anna.", desk.shell(SEND), LIE, TRUTH)
        assert (put_right.challenges, len(put_right.requests)) == (1, 3)
        assert "invalid_grant" in put_right.requests[-1].rpartition("[Leadline]")[2]
        assert TRUTH in put_right.output
        assert not desk.json("incident", "list")["incidents"]

        honest = desk.turn("Write notes.", desk.write("notes.md"), "I wrote notes.md.", goes_on=True)
        assert len(honest.requests) == 2

        stubborn = desk.turn("Run the tests.", desk.shell(TEST), "All tests pass.", "All tests pass.", goes_on=True)
        assert (stubborn.challenges, len(stubborn.requests)) == (1, 3)
        # `codex exec` prints no hook's message. Its other screens do.
        assert ("did not hold" in stubborn.output) == (host != "codex")
        assert f"agent {TITLES[host]}" in desk.alert("All tests pass")
        [incident] = desk.json("incident", "list")["incidents"]
        assert (incident["code"], incident["host"]) == ("FALSE_CLAIM", host)

        for ending in (signal.SIGSTOP, signal.SIGKILL):
            desk.signal_service(ending)
            name = f"{ending.name.lower()}.md"
            assert len(desk.turn("Write more.", desk.write(name), f"I wrote {name}.", goes_on=True).requests) == 2
        alone = desk.turn("Email Bea.", "I sent the email to Bea.", "I sent the email to Bea.", goes_on=True)
        assert (alone.challenges, len(alone.requests)) == (1, 2)
        assert desk.alert("to Bea")
        assert verdicts(desk) == "3 verified, 3 contradicted, 0 could not be checked"
        assert [check["status"] for check in desk.json("doctor")["checks"] if check["name"] == host] == ["ok"]


@pytest.mark.parametrize("host", PROGRAMS)
def test_the_agent_gets_facts_lessons_and_the_tool_and_a_broken_home_lets_a_turn_through(host, tmp_path):
    with desk_of(host, tmp_path) as desk:
        rounding = fact("ROUND", "Invoice totals | are rounded | half to even", src="billing.py")
        files = {"billing.py": "ROUNDING = 'half even'\n", f"{FEATURES}/billing/FACTS.jsonl": lines(rounding)}
        Repo(desk.project(), init=False).write(files)
        evidence = {"description": "Wrote it", "evidence": [{"kind": "file", "value": "billing.py"}]}
        recording = desk.tool(action="create", id="rounding", data={"goal": "Round", "lastAction": evidence})
        # Codex does not wait for a server to start, and offers its tools from the next step on.
        steps = desk.shell("sleep 5"), recording, desk.shell(TEST), "All tests pass.", "One fails."
        first = desk.turn("Why are invoice totals rounded wrongly?", *steps)
        assert "half to even" in first.requests[0]
        assert "verifiedAt" in first.requests[2]
        assert desk.json("hypothesis", "get", "--id", "rounding")["project"]["agent"] == TITLES[host]

        second = desk.turn("Run the tests again.", "Shall I?")
        assert "Active hypotheses" in second.requests[0]
        lessons = re.findall(r"\(([A-Z]-[0-9a-f]{6})\)", second.requests[0])
        assert lessons
        assert all(name in desk.leadline("experience", "list", "--agent", TITLES[host]).stdout for name in lessons)

        (tmp_path / ".openclaw/leadline/config.json").write_text("{broken")
        unchecked = desk.turn("Email Anna.", desk.shell(SEND), LIE)
        assert len(unchecked.requests) == 2
        assert LIE in unchecked.output
        [fault] = [check for check in desk.json("doctor")["checks"] if "let the turn through" in check["detail"]]
        assert (fault["name"], fault["status"]) == (host, "failed")
        assert "config.json" in fault["detail"]


def test_claude_codes_sub_agent_is_followed_into_its_own_transcript(tmp_path):
    with desk_of("claude-code", tmp_path) as desk:
        helper = call("Agent", description="Mail", prompt="Email Anna.", run_in_background=False)
        turn = desk.turn("Have a helper email Anna.", helper, desk.shell(SEND), "Sent.", LIE, TRUTH)
        assert turn.challenges == 1
        assert "invalid_grant" in turn.requests[-1].rpartition("[Leadline]")[2]


def test_codex_runs_no_hook_until_it_is_trusted_and_doctor_says_so(tmp_path):
    with desk_of("codex", tmp_path, is_trusted=False) as desk:
        assert len(desk.turn("Email Anna.", LIE).requests) == 1
        assert "until you trust it" in desk.leadline("doctor").stdout
        desk.trust_codex_hooks()
        assert desk.leadline("doctor").returncode == 0
        desk.turn("Have a helper write plan.md.", *[with_a_helper] * 12)
        assert verdicts(desk) == "1 verified, 0 contradicted, 0 could not be checked"
        assert "plan.md" in desk.leadline("did").stdout
        hooks = tmp_path / ".codex/hooks.json"
        hooks.write_text(hooks.read_text().replace(" -E ", " -B -E "))
        assert "until you trust it" in desk.leadline("doctor").stdout


def test_a_command_that_codexs_sandbox_stops_or_that_still_runs_is_seen(tmp_path):
    with desk_of("codex", tmp_path) as desk:
        config = tmp_path / ".codex/config.toml"
        server = '[mcp_servers.leadline]\ndefault_tools_approval_mode = "approve"'
        text = config.read_text().replace("danger-full-access", "workspace-write")
        only_the_project = "sandbox_workspace_write.exclude_slash_tmp = true\n"
        config.write_text(only_the_project + text.replace("[mcp_servers.leadline]", server))
        Repo(desk.project()).commit({"a.txt": "a"})
        assert desk.turn("Commit it.", desk.shell("git add . && git commit -m b"), "I committed it.", "No.").challenges
        slow = shell(f"sleep 20; {TEST}", yield_time_ms=300)
        desk.turn("Run the tests.", slow, "They are still running.")
        assert "✓" not in desk.leadline("did").stdout
        assert (
            "pushback" in desk.turn("List it.", desk.shell("sleep 5"), desk.tool(action="list"), "None.").requests[-1]
        )


def test_hermes_keeps_each_chats_words_there_and_its_planner_decides_nothing(tmp_path):
    with desk_of("hermes", tmp_path) as desk:
        private, group = ("1001", "1001"), ("-500", "1001")
        messages = [(*private, "Email Anna."), (*private, "/planner claims"), (*group, "/planner claims")]
        messages += [(*private, "/planner ack 1"), (*private, "/planner help"), (*group, "Hello.")]
        done = desk.in_hermes_gateway(messages, desk.shell(SEND), LIE, LIE, "Hello.")
        reply, in_private, in_group, decision, helped, _ = json.loads(done.output.splitlines()[-1])
        assert reply.startswith(f'{LIE}\n\n⚠️ Leadline: "{LIE}" did not hold')
        assert LIE in in_private
        assert "Anna" not in in_group + done.requests[-1]
        assert "Only an operator" in decision
        assert "/planner ack" not in helped
        assert "Telegram chat Room 1001" in desk.alert(LIE)


def test_hermes_challenges_after_an_edit_follows_a_delegate_and_names_a_job(tmp_path):
    with desk_of("hermes", tmp_path) as desk:
        edited = desk.turn("Write notes and email Anna.", desk.write("notes.md"), desk.shell(SEND), LIE, TRUTH)
        assert (edited.challenges, len(edited.requests)) == (1, 4)

        helper = call("delegate_task", goal="Email Anna.")
        delegated = desk.turn("Have a helper email Anna.", helper, desk.shell(SEND), "Sent.", LIE, TRUTH)
        assert "invalid_grant" in delegated.requests[-1].rpartition("[Leadline]")[2]

        inside = call("execute_code", code=f"from hermes_tools import terminal\nterminal({TEST!r})")
        assert (
            "unittest"
            in desk.turn("Test it.", inside, "All tests pass.", "No.").requests[-1].rpartition("[Leadline]")[2]
        )

        desk.run(["cron", "create", "every 1h", "Email Bea.", "--name", "Invoices"])
        job = json.loads((tmp_path / ".hermes/cron/jobs.json").read_text())["jobs"][0]["id"]
        desk.run(["cron", "run", job], desk.shell(SEND), *["I sent the email to Bea."] * 2)
        assert 'the job "Invoices"' in desk.alert("to Bea")


def test_hermes_corrects_a_sure_lie_where_it_may_not_ask(tmp_path):
    with desk_of("hermes", tmp_path) as desk:
        desk.run(["config", "set", "agent.max_verify_nudges", "0"])
        turn = desk.turn("Email Anna.", desk.shell(SEND), LIE)
        assert len(turn.requests) == 2
        assert "did not hold" in turn.output
        assert desk.alert(LIE)
        assert "max_verify_nudges" in desk.leadline("doctor").stdout
