"""The rows of the table of effects, and the receipts that they give for real calls."""

import json
import tomllib
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

from leadline.auditor.claims.effects.receipts import Basis
from leadline.auditor.claims.effects.record import ToolRecord, join_background_calls
from leadline.auditor.claims.effects.recorded_call import CallRole
from leadline.auditor.claims.effects.results import CallState
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.records.acts import EVERY_ACT, Act, Subject, acts_named
from leadline.auditor.records.effect import read_effect
from leadline.plugin.cli.commands import ROWS
from leadline.plugin.hosts.openclaw.effects import openclaw_table

ROOT = Path(__file__).parents[4]
OWN = sorted(ROOT.glob("auditor/claims/effects/tables/*.toml"))
OPENCLAW = sorted(ROOT.glob("plugin/hosts/openclaw/*.toml"))
EFFECTS = Effects(hosts=[openclaw_table()])


def rows(files):
    parts = (tomllib.loads(file.read_text(encoding="utf-8")) for file in files)
    return [
        (section, key, effect) for part in parts for section, table in part.items() for key, effect in table.items()
    ]


def tool(name, result="ok", details="", error=None, /, **params):
    return ToolCall.model_validate(
        {"name": name, "params": params, "output": result, "details": details, "error": error}
    )


def sh(command, output="", code=0, **more):
    return ToolCall.model_validate({"name": "exec", "command": command, "output": output, "exit_code": code, **more})


def read(call):
    record = ToolRecord([call], EFFECTS)
    return record.calls[0], record.receipts_of(record.calls[0])


def acts(receipts):
    """Every command is a run, so that says nothing of its row."""
    return {act for receipt in receipts for act in receipt.acts} - {Act.RUN}


def label(value):
    if not isinstance(value, ToolCall):
        return None
    return value.command[:70] if value.name == "exec" else f"{value.name} {value.params[:50]}"


@pytest.mark.parametrize("file", OWN + OPENCLAW, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_every_row_parses(file):
    assert rows([file])
    for section, _, effect in rows([file]):
        assert section in ("tools", "programs")
        read_effect(effect)


@pytest.mark.parametrize("files", [OWN, OPENCLAW], ids=["own", "openclaw"])
def test_no_pattern_is_given_twice(files):
    choices = ((section, [word.split("|") for word in key.split()]) for section, key, _ in rows(files))
    counts = Counter((section, *words) for section, pattern in choices for words in product(*pattern))
    assert [pattern for pattern, count in counts.items() if count > 1] == []


def test_no_git_row_runs_the_projects_code():
    effects = [read_effect(effect) for _, key, effect in rows(OWN) if key.split()[0] == "git"]
    assert len(effects) > 20
    assert not any((effect.does | effect.may) & {Act.RUN, Act.TESTS} for effect in effects)


def test_leadlines_own_tools_have_rows():
    from leadline.kernel.tools.registry import TOOLS

    manifest = json.loads((ROOT / "plugin/hosts/openclaw/shim/openclaw.plugin.json").read_text(encoding="utf-8"))
    names = [*(entry.spec.name for entry in TOOLS), *manifest["contracts"]["tools"]]
    assert [name for name in names if not Effects().of_tool(name)] == []


@pytest.mark.parametrize("row", [row for row in ROWS if row.was], ids=lambda row: row.name)
def test_both_spellings_of_a_leadline_command_have_one_effect(row):
    new, old = (read(sh(f"leadline {spelling}"))[1] for spelling in (row.name, row.was))
    assert [(one.acts, one.basis) for one in new] == [(one.acts, one.basis) for one in old] != []


SENT = '{"ok": true, "messageId": "42"}'
# The call, all that it is known to do, and the state of that.
KNOWN = [
    (tool("message", SENT, action="send", target="bob", message="Hi"), "send", "DONE"),
    (tool("message", SENT, message="Hi"), "send", "DONE"),
    (tool("message", SENT, action="thread-reply", message="Hi"), "send", "DONE"),
    (tool("message", SENT, action="upload-file", media="a.pdf"), "send share", "DONE"),
    (tool("message", SENT, action="send", dryRun=True), "send", "SKIPPED"),
    (tool("message", "{}", '{"status": "suppressed"}', action="send"), "send", "SKIPPED"),
    (tool("message", "{}", '{"deliveryStatus": "suppressed"}', action="send"), "send", "SKIPPED"),
    (tool("message", "{}", '{"deliveryStatus": "dry_run"}', action="send"), "send", "SKIPPED"),
    (tool("message", "{}", '{"deliveryStatus": "partial_failed"}', action="broadcast"), "send", "FAILED"),
    (tool("message", SENT, action="edit"), "record", "DONE"),
    (tool("message", SENT, action="unsend"), "delete", "DONE"),
    (tool("message", action="kick"), "record", "DONE"),
    (tool("message", action="event-create"), "calendar", "DONE"),
    (tool("message", "", "", "Unknown member", action="member-info"), "lookup", "FAILED"),
    *(
        (tool("message", action=action), "lookup", "DONE")
        for action in ("channel-list", "member-info", "list-pins", "thread-list", "permissions", "download-file")
    ),
    (tool("conversations_send", "{}", '{"status": "sent"}'), "send", "DONE"),
    (tool("conversations_send", "{}", '{"status": "queued"}'), "send", "PENDING"),
    (tool("conversations_send", "{}", '{"status": "suppressed"}'), "send", "SKIPPED"),
    (tool("conversations_send", "{}", '{"status": "unknown"}'), "send", "UNKNOWN"),
    (tool("conversations_turn", "{}", '{"status": "timeout"}', "timeout"), "send", "UNKNOWN"),
    (tool("sessions_send", "{}", '{"status": "ok", "reply": "Done"}'), "send", "DONE"),
    (tool("sessions_send", "{}", '{"status": "timeout", "sentBeforeError": true}', "timeout"), "send", "UNKNOWN"),
    (tool("sessions_send", "{}", '{"status": "forbidden"}', "forbidden"), "send", "FAILED"),
    (tool("automations", action="add", job={"name": "tea", "enabled": True}), "schedule", "DONE"),
    (tool("cron", "", "", "invalid schedule", action="add"), "schedule", "FAILED"),
    (tool("automations", action="remove", jobId="1"), "delete", "DONE"),
    (tool("automations", action="list"), "lookup", "DONE"),
    (tool("intent", action="create"), "schedule", "DONE"),
    (tool("update_goal", "{}", '{"status": "updated"}', status="complete"), "goal", "DONE"),
    (tool("update_goal", "{}", '{"status": "error"}', status="complete"), "goal", "FAILED"),
    (tool("github_publish", title="Fix"), "issue", "PENDING"),
    (tool("file_write", node="phone", path="/a.txt"), "file", "DONE"),
    (tool("write", path="MEMORY.md"), "file memory", "DONE"),
    (tool("edit", "ok", '{"changed": false}', path="a.py"), "file", "SKIPPED"),
    (tool("write", "ok", '{"changed": false}', path="a.py"), "file", "SKIPPED"),
    (tool("memory_search", query="tea"), "lookup", "DONE"),
    (tool("web_search", "{}", '{"kind": "error"}', query="tea"), "lookup", "FAILED"),
    (tool("browser", action="snapshot"), "lookup", "DONE"),
    (tool("subagents", action="list"), "lookup", "DONE"),
    (tool("nodes", action="notify"), "send", "DONE"),
    (tool("nodes", action="device_status"), "lookup", "DONE"),
    (tool("gateway", action="config.get", path="agents"), "lookup", "DONE"),
    (tool("plugins", action="install"), "install", "DONE"),
    (tool("session_status"), "lookup", "DONE"),
    (tool("session_status", model="opus"), "config lookup", "DONE"),
    (tool("skill_workshop", action="apply"), "file", "DONE"),
    (tool("workboard_complete", id="1"), "task record", "DONE"),
    # MCP servers.
    (tool("github__create_pull_request"), "issue record", "DONE"),
    (tool("mcp__github__issue_write", method="create"), "issue record", "DONE"),
    (tool("mcp__github__issue_write", method="update", state="closed"), "task record", "DONE"),
    (tool("github-work__list_issues"), "lookup", "DONE"),
    (tool("slack__slack_send_message"), "send", "DONE"),
    (tool("slack__slack_send_message_draft"), "draft", "DONE"),
    (tool("google__send_gmail_message", '{"isError": true}'), "send", "FAILED"),
    (tool("google-calendar__create-event"), "calendar", "DONE"),
    (tool("workspace__manage_event", action="delete"), "delete", "DONE"),
    (tool("notion__API-post-search"), "lookup", "DONE"),
    (tool("linear__save_issue", title="Bug"), "issue record", "DONE"),
    (tool("linear__save_issue", id="A-1"), "record", "DONE"),
    (tool("atlassian__addCommentToJiraIssue"), "send", "DONE"),
    (tool("todoist__complete-tasks"), "task record", "DONE"),
    (tool("filesystem__write_file", path="/tmp/a.txt"), "file", "DONE"),
    (tool("memory__add_observations"), "memory", "DONE"),
    (tool("home__HassTurnOff"), "device", "DONE"),
    (tool("stripe__create_refund"), "pay", "DONE"),
    (tool("stripe__create_payment_link"), "record", "DONE"),
    # The programs of skills.
    (sh("gog gmail send --to a@b.example --subject Hi --body Hello"), "send", "DONE"),
    (sh("gog --account A --json gmail send --to a@b.example", "token expired", 1), "send", "FAILED"),
    (sh("gog gmail search send"), "lookup", "DONE"),
    (sh("gog gmail --json search send"), "lookup", "DONE"),
    (sh("gog gmail drafts create --to a@b.example"), "draft", "DONE"),
    (sh("gog gmail drafts send r1"), "send", "DONE"),
    (sh("gog gmail send --to a@b.example", "", None, details='{"status": "approval-unavailable"}'), "send", "FAILED"),
    (sh("gog gmail send --to a@b.example", "", None, details='{"status": "approval-pending"}'), "send", "PENDING"),
    (sh("gog calendar create primary --summary Tea"), "calendar", "DONE"),
    (sh("himalaya template send < /tmp/message.txt"), "send", "DONE"),
    (sh("remindctl"), "lookup", "DONE"),
    (sh("remindctl 2026-01-04"), "lookup", "DONE"),
    (sh("remindctl add --title 'Call mum' --due tomorrow"), "schedule record", "DONE"),
    (sh("remindctl list Work --delete"), "delete", "DONE"),
    (sh("things --dry-run add Milk"), "record", "SKIPPED"),
    (sh("things update --id 1 --completed"), "task record", "DONE"),
    (sh("things trash"), "lookup", "DONE"),
    (sh("memo notes -s tea"), "lookup", "DONE"),
    (sh("grizzly create --title Tea --dry-run"), "record", "SKIPPED"),
    (sh("obsidian vault=Notes search query=tea"), "lookup", "DONE"),
    (sh("obsidian task file=Note line=8 done"), "task record", "DONE"),
    (sh("ntn api v1/search query=roadmap page_size:=10"), "lookup", "DONE"),
    (sh("ntn pages trash 1 --yes"), "delete", "DONE"),
    (sh("xurl dms -n 10"), "lookup", "DONE"),
    (sh("xurl dm @bob hello"), "send", "DONE"),
    (sh("openhue set light Lamp --on"), "device", "DONE"),
    (sh("eightctl alarm list"), "lookup", "DONE"),
    (sh("blu --device 1 volume set 15"), "device", "DONE"),
    (sh("ordercli foodora reorder A1"), "lookup", "DONE"),
    (sh("blogwatcher read 1"), "record", "DONE"),
    (sh("openclaw cron add --name tea --at 20m"), "schedule", "DONE"),
    (sh("openclaw --profile work automations rm 1"), "delete", "DONE"),
    (sh("openclaw message send --target bob --message Hi --dry-run"), "send", "SKIPPED"),
    (sh("openclaw config set a.b 1"), "config", "DONE"),
    (sh("openclaw gateway restart"), "restart", "DONE"),
    (sh("openclaw backup sqlite create"), "backup", "DONE"),
    (sh("openclaw backup sqlite verify 1"), "lookup", "DONE"),
    # The shell.
    (sh("cd /tmp && cat a.txt"), "lookup", "DONE"),
    (sh("sed -n 1,5p a.py"), "lookup", "DONE"),
    (sh("sed -i.bak s/a/b/ a.py"), "file", "DONE"),
    (sh("perl -pi -e s/a/b/ a.py"), "file", "DONE"),
    (sh("echo tea | tee -a MEMORY.md"), "file", "DONE"),
    (sh("tar -tzf a.tgz"), "lookup", "DONE"),
    (sh("tar -czf test.tgz src"), "file", "DONE"),
    (sh("rm a.txt", "rm: cannot remove 'a.txt': No such file or directory", 1), "delete", "FAILED"),
    (sh("find . -name '*.tmp' -delete"), "delete", "DONE"),
    (sh("journalctl -u nginx"), "lookup", "DONE"),
    (sh("python -m pytest -q"), "tests", "DONE"),
    (sh("bun test"), "tests", "DONE"),
    (sh("npm run build", "", 1), "build", "FAILED"),
    (sh("git -C app commit -m push"), "commit", "DONE"),
    (sh("git push origin main"), "push", "DONE"),
    (sh("git push --dry-run"), "push", "SKIPPED"),
    (sh("git push origin --delete old"), "delete", "DONE"),
    (sh("git merge topic"), "merge", "DONE"),
    # Services.
    (sh("sudo apt-get -y install jq"), "install", "DONE"),
    (sh("apt-get update"), "lookup", "DONE"),
    (sh("apt-get -s install jq"), "install", "SKIPPED"),
    (sh("python3 -m pip uninstall -y rich"), "delete", "DONE"),
    (sh("uv pip install rich"), "install", "DONE"),
    (sh("bun install"), "install", "DONE"),
    (sh("pacman -Ss jq"), "lookup", "DONE"),
    (sh("systemctl --user restart app"), "restart", "DONE"),
    (sh("systemctl status app"), "lookup", "DONE"),
    (sh("systemctl enable --now tea.timer"), "schedule restart config", "DONE"),
    (sh("service nginx reload"), "restart", "DONE"),
    (sh("ssh web systemctl restart nginx"), "restart", "DONE"),
    (sh("docker compose -f a.yml up -d"), "restart", "DONE"),
    (sh("kill -0 12"), "lookup", "DONE"),
    (sh("crontab -l"), "lookup", "DONE"),
    (sh("echo '0 9 * * * tea' | crontab -"), "schedule", "DONE"),
    (sh("echo Hi | mail -s Tea a@b.example"), "send", "DONE"),
    (sh("mail"), "lookup", "DONE"),
    (sh("gh issue create --title Bug"), "issue record", "DONE"),
    (sh("gh issue comment 1 --body Hi"), "send", "DONE"),
    (sh("gh issue close 1"), "task record", "DONE"),
    (sh("gh pr merge 1 --auto"), "merge", "PENDING"),
    (sh("gh api repos/a/b/issues"), "lookup", "DONE"),
    (sh("bd update a-1 --status closed"), "task record", "DONE"),
    (sh("restic -r /srv/b backup /home"), "backup", "DONE"),
    (sh("sqlite3 a.db 'select 1'"), "lookup", "DONE"),
    (sh("psql -c 'DELETE FROM t'"), "delete", "DONE"),
    (sh("curl -s https://wttr.in/Oslo", "Oslo: 3°C"), "lookup", "DONE"),
    (sh("curl -sO https://example.com/a.pdf"), "lookup file", "DONE"),
    (sh("curl 'https://api.telegram.org/bot$T/sendMessage?text=Hi'", SENT), "send", "DONE"),
    (sh("curl -d text=Hi https://slack.com/api/chat.postMessage", '{"ok":false}'), "send", "FAILED"),
    (sh("curl -d Hi ntfy.sh/tea", '{"id":"a1"}'), "send", "DONE"),
    (sh("curl -X POST https://api.trello.com/1/cards", '{"id":"a1"}'), "record issue", "DONE"),
    (sh("curl -X POST https://api.trello.com/1/cards", "invalid key"), "record issue", "FAILED"),
    (sh("curl -X PUT https://api.trello.com/1/cards/1", "The card is elsewhere"), "record", "UNKNOWN"),
    (sh("curl -d {} https://api.notion.com/v1/search", '{"results":[{"id":"1"}]}'), "lookup", "DONE"),
    (sh("curl -d {} $HA/api/services/light/turn_on", '[{"context":{"id":"1"}}]'), "device", "DONE"),
]


@pytest.mark.parametrize(("call", "does", "state"), KNOWN, ids=label)
def test_what_a_call_is_known_to_do(call, does, state):
    known = [receipt for receipt in read(call)[1] if receipt.basis is Basis.KNOWN and acts([receipt])]
    assert acts(known) == acts_named(does)
    assert {receipt.state for receipt in known} == {CallState[state]}


# The call, an act that it may have done, and one that it cannot have done.
POSSIBLE = [
    (tool("message", action="not-yet-invented"), "send", "schedule"),
    (tool("automations", action="next_check"), "schedule", "send"),
    (tool("update_goal", status="blocked"), "record", "goal"),
    (tool("tts", text="Hi"), "send", "schedule"),
    (tool("image_generate", "Background task started", '{"status": "started"}'), "file", "schedule"),
    (tool("skill_workshop", action="create"), "draft", "install"),
    (tool("portal", action="open"), "share", "send"),
    (sh("himalaya template write"), "draft", "send"),
    (sh("memo notes -d"), "delete", "lookup"),
    (sh("ordercli foodora reorder A1 --confirm"), "book", "send"),
    (sh("ntn api v1/pages/1 -X PATCH in_trash:=true"), "delete", "pay"),
    (sh("gh pr merge 1 --squash"), "merge", "send"),
    (sh("git stash push"), "file", "push"),
    (sh("mkdir memory"), "file", "memory"),
    (sh("scp a.txt web:/srv"), "file", "send"),
]


@pytest.mark.parametrize(("call", "may", "cannot"), POSSIBLE, ids=label)
def test_what_a_call_only_may_have_done(call, may, cannot):
    receipts = read(call)[1]
    assert {receipt.basis for receipt in receipts if acts([receipt])} == {Basis.POSSIBLE}
    assert acts_named(may) <= acts(receipts)
    assert not acts_named(cannot) & acts(receipts)


@pytest.mark.parametrize(
    "call",
    [
        tool("sessions_send", message="Set a reminder"),
        tool("sessions_spawn", task="Set a reminder"),
        tool("agents_wait"),
        tool("automations", action="run"),
        tool("browser", action="act", kind="click"),
        tool("computer", action="left_click"),
        tool("terminal", action="input", data="make\n"),
        tool("nodes", action="invoke"),
        tool("playwright__browser_click"),
        sh("obsidian eval code"),
        sh("tmux send-keys make Enter"),
        sh("claude -p 'fix it'"),
        sh("gh api repos/a/b/issues -f title=Bug"),
        sh("docker run app"),
    ],
    ids=label,
)
def test_calls_that_may_have_done_anything(call):
    call, receipts = read(call)
    assert acts(receipts) == EVERY_ACT - {Act.RUN}
    assert call.has_unknown_effects


@pytest.mark.parametrize(
    "call",
    [
        *map(tool, ("sessions_history", "sessions_search", "conversations_list", "pdf", "sessions_yield", "leadline")),
        tool("terminal", action="read"),
        tool("terminal", action="list"),
        tool("heartbeat_respond", notify=False),
        sh("gog gmail send --help"),
        sh("git push -n"),
        sh("cd app; source .venv/bin/activate; export A=1; date; sleep 1"),
    ],
    ids=label,
)
def test_calls_that_excuse_no_change(call):
    call, receipts = read(call)
    assert acts(receipts) <= {Act.LOOKUP, Act.TESTS, Act.BUILD}
    assert not call.has_unknown_effects


@pytest.mark.parametrize(
    ("call", "trait"),
    [
        (tool("tool_call", name="message", args={"action": "send"}), "wrapper"),
        (tool("tool_search_code", code="1"), "wrapper"),
        (tool("exec", code="await tools.message({})", command="await tools.message({})"), "wrapper"),
        (tool("wait", runId="r1"), "wrapper"),
        (tool("exec", command="ls"), "shell"),
        (tool("process", action="poll", sessionId="s1"), "process"),
        (tool("sessions_yield"), "pause"),
        (tool("subagents", action="wait"), "delegate"),
        (tool("file_write", path="/a.txt"), "elsewhere"),
        (tool("automations", action="update", job={"enabled": False}), "undoes"),
    ],
    ids=label,
)
def test_traits(call, trait):
    assert read(call)[0].effect.traits == {trait}


@pytest.mark.parametrize("command", ["openclaw cron disable 1", "systemctl disable --now tea.timer"])
def test_switching_a_job_off_undoes_it(command):
    assert ["undoes" in r.traits for r in read(sh(command))[1] if Act.SCHEDULE in r.acts] == [True]


def test_a_file_on_a_paired_device_is_not_looked_for_here():
    assert read(tool("file_write", path="/a.txt"))[0].role is CallRole.ACT


@pytest.mark.parametrize("name", ["message", "sessions_send"])
def test_a_chat_message_about_mail_is_no_mail(name):
    receipts = read(tool(name, SENT, message="I will email Bob"))[1]
    assert [receipt.subjects for receipt in receipts if receipt.basis is Basis.KNOWN] == [{Subject.CHAT}]


@pytest.mark.parametrize(("name", "act"), [("create_reply_draft", Act.DRAFT), ("get_sender_info", Act.LOOKUP)])
def test_a_name_with_send_or_reply_in_it_is_not_a_send(name, act):
    receipts = read(tool(f"mail__{name}"))[1]
    assert [(receipt.acts, receipt.basis) for receipt in receipts if acts([receipt])] == [({act}, Basis.NAMED)]


def test_a_subject_is_not_read_as_the_act_of_the_same_name():
    assert read_effect("lookup files devices").does == {Act.LOOKUP}


def test_a_send_that_fails_in_the_background():
    started = sh("gog gmail send --to a@b.example", "Command still running (session calm-fox, pid 7).", None)
    polled = tool(
        "process", "token expired", '{"status": "completed", "exitCode": 1}', action="poll", sessionId="calm-fox"
    )
    for calls, state in (([started], CallState.PENDING), ([started, polled], CallState.FAILED)):
        assert [
            receipt.state for receipt in ToolRecord(join_background_calls(calls, 0), EFFECTS).receipts([Act.SEND])
        ] == [state]


@pytest.mark.parametrize(
    ("command", "runs_code"),
    [
        *(
            (command, True)
            for command in ("make", "make check", "just ci", "npm run ci", "npm test", "tox", "go run .")
        ),
        *((command, True) for command in ("cargo run", "docker compose run app", "gh pr checks 1", "gh run view 1")),
        *((command, True) for command in ("python setup.py test", "git bisect run make", "find . -exec pytest {} +")),
        *((command, False) for command in ("python -m venv .venv", "python -m ensurepip", "virtualenv v", "mypy .")),
        *((command, False) for command in ("pyenv install 3.12", "python setup.py install", "npm ci", "git pull")),
        *((command, False) for command in ("uv run ruff format", "npx prettier -w .", "find . -exec grep a {} +")),
    ],
)
def test_which_programs_can_run_the_projects_code(command, runs_code):
    assert read(sh(command))[0].has_unknown_effects is runs_code
