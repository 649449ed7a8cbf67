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
