"""Against a scripted bd: the JSON of versions that cannot run here, and faults."""

import json
import shlex

import pytest

from leadline.bridges.beads.errors import BeadsError, TaskNotFoundError
from leadline.bridges.beads.tracker import Tracker
from tests.support.beads import record, write_export

TASK = record("demo-1")


def printing(document):
    return f"printf '%s\\n' {shlex.quote(json.dumps(document, indent=2))}"


@pytest.fixture
def tracker(tmp_path):
    (tmp_path / ".beads").mkdir()
    (tmp_path / ".beads/metadata.json").write_text("{}")
    return Tracker(tmp_path)


@pytest.mark.parametrize(
    "script",
    [
        printing([TASK]),
        printing(TASK | {"schema_version": 1}),
        printing({"issues": [TASK], "meta": {}, "schema_version": 1}),
        printing({"schema_version": 1, "data": [TASK]}),
        printing({"schema_version": 1, "data": {"issues": [TASK]}, "pagination": {"truncated": False}}),
        f"echo '[warn] old version'; {printing([TASK])}; echo Tip; echo Warning >&2",
    ],
)
def test_every_version_of_the_json_reads_alike(tracker, script_bd, script):
    script_bd(script)
    assert tracker.snapshot().ready == (tracker.show("demo-1"),)


@pytest.mark.parametrize("empty", [[], None, {"schema_version": 1, "data": None}])
def test_an_empty_list_is_no_error(tracker, script_bd, empty):
    script_bd(printing(empty))
    assert tracker.snapshot().tasks == {}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'Warning: role' >&2; echo 'Error: database is locked' >&2; exit 1", r": Error: database is locked\."),
        (printing({"error": "no server"}) + "; exit 1", "no server"),
        (printing({"schema_version": 1, "data": {"error": "frozen"}}) + " >&2; exit 14", "exit 14.*frozen"),
        (printing({"error": "quiet failure"}), "quiet failure"),
        (printing({"schema_version": 1, "data": [TASK], "pagination": {"truncated": True}}), "only part"),
        (printing([{"name": "another program"}]), "cannot read"),
        ("exit 0", "nothing"),
        ("echo 'Usage: bd'", "Usage"),
        (f"echo '[\n{json.dumps(TASK)},'", "JSON"),
        ("kill -9 $$", "exit -9"),
    ],
)
def test_a_broken_bd_is_an_error_or_the_stated_reason_for_reading_the_file(tracker, script_bd, script, cause):
    script_bd(script)
    with pytest.raises(BeadsError, match=cause) as caught:
        tracker.snapshot()
    write_export(tracker.folder, [TASK])
    snapshot = tracker.snapshot()
    assert (snapshot.read_only, snapshot.problem, list(snapshot.tasks)) == (True, str(caught.value), ["demo-1"])


def test_a_slow_bd_is_given_up_on(tracker, script_bd):
    script_bd("sleep 60")
    with pytest.raises(BeadsError, match=r"did not answer within 0\.2 s"):
        Tracker(tracker.folder, timeout=0.2).snapshot()


def test_a_missing_bd_is_named_and_allows_no_write(tracker, monkeypatch):
    monkeypatch.setenv("PATH", str(tracker.folder))
    export = write_export(tracker.folder, [TASK])
    before = export.read_bytes()
    assert "not on PATH" in tracker.snapshot().problem
    with pytest.raises(BeadsError, match="not on PATH"):
        tracker.add_label("demo-1", "a")
    assert export.read_bytes() == before


def test_a_missing_task_is_recognised_inside_the_envelope(tracker, script_bd):
    script_bd(printing({"schema_version": 1, "data": {"error": "no issues found matching the IDs"}}) + "; exit 1")
    with pytest.raises(TaskNotFoundError):
        tracker.show("demo-1")


def test_bd_gets_its_own_settings_and_none_of_our_secrets(tracker, script_bd, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "ours")
    monkeypatch.setenv("BEADS_DOLT_PASSWORD", "theirs")
    script_bd("echo \"$TELEGRAM_BOT_TOKEN/$BEADS_DOLT_PASSWORD/$BD_NO_HOOKS\" > seen; echo '[]'")
    tracker.snapshot()
    assert (tracker.folder / "seen").read_text() == "/theirs/true\n"


def test_bd_is_told_not_to_export_stage_push_or_cap_its_lists(tracker, script_bd, monkeypatch):
    off = ("BD_EXPORT_AUTO", "BD_EXPORT_GIT_ADD", "BD_BACKUP_ENABLED", "BD_BACKUP_GIT_PUSH", "BD_DOLT_AUTO_PUSH")
    for name in (*off, "BEADS_MAX_ROWS"):
        monkeypatch.setenv(name, "1")
    script_bd(f"printenv {' '.join(off)} BEADS_MAX_ROWS > seen; echo '[]'")
    tracker.snapshot()
    assert (tracker.folder / "seen").read_text().split() == ["false"] * 5 + ["0"]


BUSY = "echo 'failed to open database: embeddeddolt: another process holds the exclusive lock on x' >&2; exit 1"


def test_a_busy_store_is_waited_for(tracker, script_bd):
    script_bd(f"echo $1 >> calls; if [ $(wc -l < calls) -lt 3 ]; then {BUSY}; fi; {printing([TASK])}")
    assert list(tracker.snapshot().tasks) == ["demo-1"]
    assert (tracker.folder / "calls").read_text().split() == ["list", "list", "list", "ready"]


def test_a_store_that_stays_busy_is_reported_as_that(tracker, script_bd):
    script_bd(BUSY)
    with pytest.raises(BeadsError, match="holds the exclusive lock"):
        Tracker(tracker.folder, timeout=2).snapshot()


def test_a_bd_that_cannot_list_its_statuses_still_gives_its_tasks(tracker, script_bd):
    refusal = printing({"error": "statuses is not supported in proxied-server mode"})
    script_bd(f"if [ $1 = statuses ]; then {refusal}; exit 1; fi; {printing([TASK | {'status': 'shipped'}])}")
    assert not tracker.snapshot().tasks["demo-1"].closed
