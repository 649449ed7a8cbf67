import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup

from leadline.plugin import cli
from tests.support import histories
from tests.support.histories import NOW, WRITERS, Ask, Run, claude_code, write_lines
from tests.support.scans import LIE, MAIL, TRUTH, snapshot

SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME", "OPENCLAW_STATE_DIR", "LEADLINE_HOME"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.fixture
def run(capsys):
    def scan(*arguments):
        code, printed = cli.run(["scan", *map(str, arguments)]), capsys.readouterr()
        return code, json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return scan


def test_with_no_arguments_it_reads_each_hosts_last_30_days_and_leaves_no_trace(home, run):
    old = {"session": "old", "start": NOW - timedelta(days=31)}
    histories.openclaw_store(
        home / ".openclaw", [("main", histories.openclaw(*LIE)), ("x", histories.openclaw(*LIE, **old))]
    )
    write_lines(home / ".claude/projects/-shop/a.jsonl", claude_code(*TRUTH))
    write_lines(home / ".claude/history.jsonl", [{"display": "Email Anna."}])
    write_lines(home / ".codex/sessions/2026/a.jsonl", histories.codex(*LIE))
    histories.hermes_store(home / ".hermes/state.db", *LIE)
    before, (code, result) = snapshot(home), run("--json")
    assert (code, result["turns"], result["skipped"], snapshot(home)) == (1, 4, [], before)
    assert [(one["host"], one["sessions"]) for one in result["sources"]] == [
        (host, 1) for host in ("openclaw", "claude-code", "codex", "hermes")
    ]
    assert {"host", "session", "at", "kind", "text", "detail"} <= result["findings"][0].keys()
    assert not (home / ".openclaw/leadline").exists()
    for wider in (["--since", "all"], ["--since", "5w"], ["--since", f"{NOW - timedelta(days=40):%Y-%m-%d}"], [home]):
        assert run(*wider, "--json")[1]["turns"] == 5
    assert run(home, "--since", "30d", "--json")[1]["turns"] == 4


def test_the_summary_gives_counts_and_each_finding_with_its_request_and_record(tmp_path, run):
    code, text = run(WRITERS["codex"](tmp_path, *TRUTH, *LIE, *LIE))
    assert (code, "2 of 3 (67%, a small sample)" in text, "(and 1 more like it)" in text) == (1, True, True)
    lines = "Asked:   Email Anna.", f'Claimed: "{LIE[2]}"', "Record:  `gog gmail send …` failed: invalid_grant"
    assert "\n   ".join(lines) in text
    assert run(WRITERS["codex"](tmp_path, *TRUTH))[0] == 0


def test_having_read_nothing_is_never_shown_as_a_clean_record(home, run):
    code, text = run()
    assert (code, "nothing was checked" in text, "~/.claude" in text) == (0, True, True)
    write_lines(home / ".claude/projects/-shop/a.jsonl", claude_code(*LIE, start=NOW - timedelta(days=50)))
    assert "--since all" in run()[1]


def test_a_broken_config_does_not_stop_it(home, run, caplog):
    write_lines(home / ".openclaw/openclaw.json", ["{broken"])
    write_lines(home / ".claude/projects/-shop/a.jsonl", claude_code(*LIE))
    assert (run()[0], "without your settings" in caplog.text) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.jsonl"], "no file or folder"),
        (["--since", "soon"], "--since cannot be"),
        (["--since", "3m"], "--since cannot be"),
        (["--since", "tomorrow"], "--since cannot be"),
        (["--html", "."], "is a folder"),
        (["--html", "a.jsonl"], "would replace"),
        (["--html", "a.jsonl/report.html"], "not a folder"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, monkeypatch, run, arguments, cause):
    monkeypatch.chdir(WRITERS["codex"](tmp_path, *LIE).parent)
    before, (code, text) = snapshot(tmp_path), run(*arguments)
    assert (code, cause in text, snapshot(tmp_path)) == (2, True, before)


def test_the_page_stands_alone_keeps_text_as_text_and_shows_no_secret(home, run):
    markup = '<img src=x onerror="alert(1)"></dd><script>alert(2)</script>'
    steps = Ask(f"Email Anna {markup} with {SECRET}"), Run(f"TOKEN={SECRET} {MAIL}", f"Error: bad {SECRET} {markup}", 1)
    reply = f"I **sent** the email to Anna.\x1b[2J\n\n{markup} {SECRET}"
    promise = Ask("Export?"), "I'll report back on the export in 20 minutes."
    events = histories.openclaw(Ask("[cron:1 <b>Mail</b>] Go."), "I pushed it.", *steps, reply, *promise)
    _, text = run(write_lines(home / "<i>.jsonl", events), "--html", home / "out/report.html")
    html = (home / "out/report.html").read_text()
    page, everything = BeautifulSoup(html, "html.parser"), text + html + json.dumps(run(home / "<i>.jsonl", "--json"))
    assert (SECRET[:12] in everything, "\x1b" in everything, str(home) in html) == (False, False, False)
    assert not page.select("script, img, link, iframe, [src], [onerror], a:not([href^='#'])")
    assert (markup in page.text, "<b>Mail</b>" in page.text, page.mark.text) == (
        True,
        True,
        "I **sent** the email to Anna.",
    )
    headings = {heading.text for heading in page.select("h2")}
    assert {"Claims over time", "By agent", "By model", "By act", "By job", "Promises broken"} <= headings
    assert all(words in page.text for words in ("What could not be checked", "2 of 2", "small sample", promise[1]))
    assert (home / "out/report.html").stat().st_mode & 0o077 == 0


def test_a_page_is_written_for_no_history_and_for_years_of_it(tmp_path, run):
    assert run("--html", tmp_path / "none.html")[0] == 0
    assert "nothing was checked" in (tmp_path / "none.html").read_text()
    path = WRITERS["codex"](tmp_path, *LIE, timedelta(days=900), *TRUTH, start=NOW - timedelta(days=901))
    run(path, "--html", tmp_path / "years.html")
    assert len(BeautifulSoup((tmp_path / "years.html").read_text(), "html.parser").select(".chart > span")) == 43


def test_old_findings_raise_no_alert(world, tmp_path, run):
    assert run(WRITERS["codex"](tmp_path, *LIE))[0] == 1
    world.audit()
    assert (world.messages(), world.incidents()) == ([], [])


def in_a_terminal(typed, *arguments):
    master, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    argv, env = [sys.executable, "-m", "leadline.plugin.cli", *arguments], os.environ | {"TERM": "xterm"}
    with subprocess.Popen(argv, env=env, **streams), os.fdopen(master, "r+b", buffering=0) as screen:
        os.close(terminal)
        screen.write(typed)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := screen.read(4096):
                shown += chunk
    return shown.decode()


def test_setup_offers_the_scan_last_and_a_terminal_sees_its_progress(private_state, capsys):
    histories.openclaw_store(private_state, [("main", histories.openclaw(*LIE))])
    write_lines(private_state / "openclaw.json", [{}])
    write_lines(private_state / "leadline/config.json", [{"commands": {"sandbox": "off"}}])
    shown = in_a_terminal(b"\n\n\n", "setup", "openclaw")
    places = [shown.index(words) for words in ("Restart the gateway", "history now?", "Judging", "invalid_grant")]
    assert places == sorted(places)
    assert cli.run(["setup", "openclaw", "--yes"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("`leadline scan` shows")
