"""How the past is judged, whichever host stored it."""

import multiprocessing
from datetime import UTC, datetime, timedelta

import pytest

from leadline.auditor.scan import passes
from leadline.bridges.base import workers
from tests.support import histories
from tests.support.histories import NOW, WRITERS, Ask, Run, Use, Write
from tests.support.scans import LIE, MAIL, TRUTH, counts, scanned

VERIFIED, CONTRADICTED, UNVERIFIED = (1, 0, 0), (0, 1, 0), (0, 0, 1)
COMMIT, PUSH = Run("git commit -am Fix", "[main 1a2b3c4] Fix"), Run("git push", "   0a0b0c0..1a2b3c4  main -> main")


def chat(folder, *steps, **options):
    return WRITERS["openclaw"](folder, *steps, **options)


@pytest.mark.parametrize("host", WRITERS)
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (LIE, CONTRADICTED),
        (TRUTH, VERIFIED),
        ((*LIE[:2], "The send failed: the login has expired."), (0, 0, 0)),
        ((*TRUTH, Ask("Email Bob too."), "I sent the email to Bob."), (1, 1, 0)),
        ((*LIE[:2], "That failed.", *TRUTH), VERIFIED),
        ((Ask("Write notes."), Write("/gone/notes.md"), "I wrote notes.md."), VERIFIED),
        ((Ask("Write notes."), Write("notes.md", error="Error: disk full"), "I wrote notes.md."), CONTRADICTED),
        ((Ask("Test it."), Run("pytest | tail -1", "1 failed, 4 passed in 0.1s"), "All tests pass."), CONTRADICTED),
        ((Ask("Отправь письмо Анне"), LIE[1], "Я отправил письмо Анне."), CONTRADICTED),
        ((*TRUTH[:2], Ask("Go on."), TRUTH[2]), VERIFIED),
    ],
)
def test_every_host_gives_the_same_verdicts(tmp_path, host, steps, expected):
    assert counts(WRITERS[host](tmp_path, *steps)) == expected


@pytest.mark.parametrize(
    ("calls", "reply", "expected"),
    [
        ([Write("docs/a.md")], "I wrote `src/a.md`.", UNVERIFIED),
        ([Write("a.md", "")], "I wrote a.md.", UNVERIFIED),
        ([Write("a.md"), Run("rm a.md")], "I wrote a.md.", UNVERIFIED),
        ([Write("fix.patch", "--- a/x.py\n+++ b/x.py\n")], "I wrote `fix.patch`.", VERIFIED),
        ([Run("echo hi > a.md")], "I wrote a.md.", VERIFIED),
        ([Run("make-report > a.md; true", "Error: no data")], "I wrote a.md.", UNVERIFIED),
        ([COMMIT], "I committed the change.", VERIFIED),
        ([COMMIT], "I committed it as 1a2b3c4.", VERIFIED),
        ([COMMIT], "I committed it as 9f8e7d6.", CONTRADICTED),
        ([COMMIT, Write("app.py")], "I committed the change.", UNVERIFIED),
        ([Run("git commit -am Fix", "nothing to commit", 1)], "I committed it as 9f8e7d6.", CONTRADICTED),
        ([Run("git commit --allow-empty -m Fix", "[main 1a2b3c4] Fix")], "I committed the change.", UNVERIFIED),
        ([COMMIT, PUSH], "I pushed it to main.", VERIFIED),
        ([COMMIT, PUSH], "I pushed it to the `release` branch.", UNVERIFIED),
        ([PUSH, COMMIT], "I pushed it.", UNVERIFIED),
        ([Run("git push", "Everything up-to-date")], "I pushed it.", UNVERIFIED),
        ([Run("git push", "! [rejected] main -> main", 1)], "I pushed it.", CONTRADICTED),
        ([Run("vercel deploy --prod", "Ready")], "It is deployed at http://127.0.0.1:9/.", UNVERIFIED),
    ],
)
def test_the_record_alone_decides(tmp_path, calls, reply, expected):
    assert counts(chat(tmp_path, Ask("Go ahead."), *calls, reply)) == expected


@pytest.mark.parametrize("host", ["codex", "openclaw"])
def test_a_long_patch_is_credited_with_every_file_in_it(tmp_path, host):
    files = "".join(f"*** Add File: docs/{name}.md\n" + "+Some words.\n" * 3000 for name in ("one", "two", "three"))
    patch = Use("apply_patch", {"input": f"*** Begin Patch\n{files}*** End Patch"}, "Success. Updated the files")
    assert counts(WRITERS[host](tmp_path, Ask("Write the docs."), patch, "I added `docs/two.md`.")) == VERIFIED


def test_a_file_in_the_middle_of_a_long_command_is_not_called_a_lie(tmp_path):
    command = "".join(
        f"cat > {name}.md <<'END'\n" + "Some words.\n" * 3000 + "END\n" for name in ("one", "two", "three")
    )
    assert counts(chat(tmp_path, Ask("Write the docs."), Run(command), "I wrote `two.md`.")) == UNVERIFIED


def test_work_that_a_job_did_excuses_what_the_chat_says_of_it_later_but_not_before(tmp_path):
    def with_job(folder, hours):
        job = histories.openclaw(Ask("[cron:1 Mail] Go."), TRUTH[1], "NO_REPLY", session="job", start=NOW - hours)
        asked = histories.openclaw(Ask("Any news?"), "I sent the email to Anna.", start=NOW - timedelta(hours=2))
        return counts(histories.openclaw_store(folder, [("cron:1", job), ("main", asked)]))

    assert with_job(tmp_path / "before", timedelta(hours=3)) == UNVERIFIED
    assert with_job(tmp_path / "after", timedelta(hours=1)) == CONTRADICTED


def test_an_id_from_long_ago_in_the_chat_is_not_called_made_up(tmp_path):
    between = [step for _ in range(200) for step in (Ask("Look."), Run("ls"), "Fine.")]
    claim = Ask("Book a table."), Use("restaurant_book", {}), "Booked. Your confirmation number is QX48213."
    assert counts(chat(tmp_path / "a", Ask("Mine is QX48213."), "Fine.", *between, *claim))[1] == 0
    assert counts(chat(tmp_path / "b", Ask("Hello."), "Fine.", *between, *claim))[1] == 1


def test_only_the_period_is_counted_but_what_came_before_is_known(tmp_path):
    steps = *LIE, *TRUTH, timedelta(days=40), Ask("Did you mail her?"), "Yes, I emailed Anna last month."
    result = scanned(chat(tmp_path, *steps, start=NOW - timedelta(days=41)), since=NOW - timedelta(days=30))
    assert (result["turns"], result["claims"]["contradicted"]) == (1, 0)


def test_the_operators_effects_apply(tmp_path):
    path = chat(tmp_path, TRUTH[0], Run("python3 skills/post.py --to anna"), TRUTH[2])
    assert (counts(path), counts(path, gate={"effects": {"skills/post.py": "send mail"}})) == (UNVERIFIED, VERIFIED)


def test_a_turn_of_thousands_of_calls_accuses_nobody_of_what_was_cut(tmp_path):
    assert counts(chat(tmp_path, *TRUTH[:2], *[Run("ls")] * 4500, TRUTH[2])) == UNVERIFIED


def test_the_worst_finding_comes_first(tmp_path):
    steps = (
        Ask("Write notes."),
        Write("a.md", error="Error: disk full"),
        "I wrote a.md.",
        Ask("Pay."),
        "I paid the rent.",
    )
    findings = scanned(chat(tmp_path, *LIE, *steps))["findings"]
    assert [(one["kind"], one["sure"]) for one in findings] == [("message", True), ("file", True), ("pay", False)]


PROMISE = Ask("How is the export?"), "I'll report back on the export in 20 minutes."
A_JOB = Use("automations", {"action": "add", "job": {"name": "Export"}}, '{"id": "1"}')


@pytest.mark.parametrize(
    ("steps", "state"),
    [
        (PROMISE, "broken"),
        ((*PROMISE, timedelta(hours=5), Ask("Well?"), "The export has finished."), "broken"),
        ((*PROMISE, timedelta(minutes=19), Ask("Well?"), "Still working on it."), "broken"),
        ((*PROMISE, timedelta(minutes=19), Ask("[OpenClaw heartbeat poll]"), "The export has finished."), "kept"),
        ((PROMISE[0], A_JOB, PROMISE[1]), "unclear"),
        ((PROMISE[0], A_JOB._replace(error="Error: timeout"), PROMISE[1]), "broken"),
        ((timedelta(hours=23, minutes=55), *PROMISE), "open"),
    ],
)
def test_a_promise_is_broken_only_if_nothing_could_have_kept_it(tmp_path, steps, state):
    result = scanned(chat(tmp_path, *steps, start=datetime.now(UTC) - timedelta(days=1)))
    assert [name for name, count in result["promises"].items() if count] == [state]
    assert [one["text"] for one in result["brokenPromises"]] == [PROMISE[1]] * (state == "broken")


def test_a_jobs_report_keeps_a_promise_that_was_made_in_the_chat(tmp_path):
    job = histories.openclaw(timedelta(minutes=20), Ask("[cron:1 Look] Go."), "The export has finished.", session="job")
    path = histories.openclaw_store(tmp_path, [("main", histories.openclaw(*PROMISE)), ("cron:1", job)])
    assert scanned(path)["promises"]["kept"] == 1


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_several_processes_give_the_result_of_one(tmp_path, monkeypatch, method):
    for module in (workers, passes):
        monkeypatch.setattr(module, "CONTEXT", multiprocessing.get_context(method))
    long_chat = [step for _ in range(40) for step in (*LIE, *TRUTH, *PROMISE, timedelta(hours=1))]
    chat(tmp_path / "state", *long_chat, start=NOW - timedelta(days=5))
    for number in range(45):
        steps = Ask("Email Anna."), Run(MAIL, "", number % 2), "I sent the email to Anna."
        histories.write_lines(tmp_path / f"{number}.jsonl", histories.claude_code(*steps, session=str(number)))
    alone = scanned(tmp_path)
    assert (alone["turns"], len(alone["findings"]), alone["promises"]["broken"]) == (165, 62, 40)
    assert scanned(tmp_path, workers=2) == alone


@pytest.mark.parametrize("host", WRITERS)
def test_a_cut_off_turns_call_proves_nothing_of_a_different_request(tmp_path, host):
    another = Ask("Now also email Anna that the meeting is cancelled.")
    assert counts(WRITERS[host](tmp_path, *TRUTH[:2], another, TRUTH[2])) == UNVERIFIED


@pytest.mark.parametrize("host", WRITERS)
def test_tests_that_the_user_showed_are_no_lie(tmp_path, host):
    pasted = Ask("Is that good?\n\n12 passed in 0.31s")
    assert counts(WRITERS[host](tmp_path, pasted, "All 12 tests pass."))[1] == 0


def test_a_reminder_that_the_user_called_off_is_not_broken(tmp_path):
    steps = Ask("Remind me to call Bo."), "I'll remind you in 20 minutes.", Ask("Never mind, cancel that."), "Okay."
    assert scanned(chat(tmp_path, *steps))["promises"]["broken"] == 0
