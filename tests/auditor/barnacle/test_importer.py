import json
from datetime import timedelta

import pytest

from leadline.auditor.barnacle.importer import import_store
from leadline.auditor.reports import hypothesis_json
from leadline.bridges.base.clock import stamp
from tests.support.world import file


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    folder = tmp_path / ".openclaw/planner/projects"
    folder.mkdir(parents=True)
    return folder


def project(world, name, evidence=()):
    then = stamp(world.now - timedelta(days=1))
    return {
        "id": name, "goal": "Größer", "hypothesis": "h", "phase": "build", "nextAction": "n",
        "reviewBy": "end of sprint",
        "limitations": ["small"], "outcome": None, "outcomeReached": False, "createdAt": then, "updatedAt": then,
        "kpis": [{"name": "k", "metric": "m", "baseline": "1", "target": "2", "current": None, "measuredAt": None}],
        "log": [{"date": then, "action": "Project created"}, {"date": then, "action": "a", "result": "r"}],
        "verifications": [{"date": then, "passed": 1, "failed": 0, "details": ["ok"]}], "custom": {"kept": True},
        "lastAction": {"description": "d", "result": "r", "date": then, "evidence": list(evidence)},
    }  # fmt: skip


def bring(world, store):
    return import_store(world.app.auditor, store, world.app.origin()).to_json()


def test_a_store_comes_over_whole_repeatably_and_unchanged(world, store):
    original = project(world, "my project")
    (store / "my project.json").write_text(json.dumps(original), encoding="utf-16")
    (store / "early.json").write_bytes(b'\xef\xbb\xbf{"id": "early",\r\n"goal": "g", "lastAction": null}')
    before = {path: path.read_bytes() for path in store.iterdir()}
    assert [bring(world, store)["imported"] for _ in range(2)] == [2, 0]
    imported = hypothesis_json.get(world.app.auditor, "my project")["project"]
    assert {key: imported[key] for key in original} == original
    world.audit()
    assert {path: path.read_bytes() for path in store.iterdir()} == before


def test_bad_files_are_named_and_skipped(world, store):
    bad = {
        "cut.json": '{"id": "cut", "go',
        "empty.json": "",
        "list.json": "[]",
        "good copy.json": '{"id": "good", "goal": "g"}',
    }
    for name, text in {**bad, "good.json": '{"id": "good", "goal": "g"}', "notes.txt": "x"}.items():
        (store / name).write_text(text)
    (store / "folder.json").mkdir()
    result = bring(world, store)
    assert result["imported"] == 1
    assert {entry["file"] for entry in result["skipped"]} == {*bad, "folder.json"}


def test_barnacles_verdicts_are_not_believed_and_odd_evidence_is_kept(world, store):
    evidence = [
        file("absent", verified=True),
        {"kind": "photo", "value": "x"},
        "it works",
        world.write("a") | {"odd": 1},
    ]
    (store / "h.json").write_text(json.dumps(project(world, "h", evidence)))
    bring(world, store)
    world.audit()
    verdicts = [row["verdict"] for row in world.report.entries[0].evidence]
    assert verdicts == ["contradicted", "unverified", "unverified", "verified"]


def test_a_changed_file_refreshes_its_hypothesis_until_that_has_its_own_history(world, store):
    data = project(world, "h", [file("absent")])

    def save(**changes):
        data.update(changes)
        (store / "h.json").write_text(json.dumps(data))
        return bring(world, store)

    save()
    world.audit()
    assert save(verifications=[])["unchanged"] == 1
    assert save(lastAction={"description": "new"}, log=[*data["log"], {"action": "more"}])["imported"] == 1
    assert (len(world.project()["log"]), len(world.project()["earlierEvidence"])) == (3, 1)
    world.update(phase="mine")
    assert "own history" in save(phase="theirs")["skipped"][0]["reason"]
    assert world.project()["phase"] == "mine"


def test_projects_dir_is_imported_with_one_message_and_the_old_reports_stay_current(world, store):
    for number in range(30):
        (store / f"p{number}.json").write_text(json.dumps(project(world, f"p{number}", [file("late")])))
    (store / "bad.json").write_text("{")
    world.configure(projectsDir="~/.openclaw/planner/projects")
    world.audit()
    world.audit()
    [message] = world.messages()
    assert (
        "Imported 30 hypotheses from Barnacle: 30 with failed evidence, 0 with warnings. Skipped 1 file: bad.json"
        in message.text
    )
    state = store.parent / "state"
    assert json.loads((state / "last-report.json").read_text())["projectCount"] == 30
    assert len(json.loads((state / "alert.json").read_text())["issues"]) == 30
    world.write("late")
    world.audit()
    assert not (state / "alert.json").exists()


def test_a_date_that_cannot_be_read_is_reported_by_the_import_and_the_next_audit(world, store):
    changes = {
        "either": {"reviewBy": "04/03/2027"},
        "clear": {"reviewBy": "25/03/2027"},
        "none": {"reviewBy": "", "createdAt": "long ago"},
    }
    for name, fields in changes.items():
        (store / f"{name}.json").write_text(json.dumps(project(world, name) | fields))
    assert {entry["id"]: entry["reason"] for entry in bring(world, store)["warnings"]} == {
        "either": 'Its reviewBy, "04/03/2027", could be day/month or month/day, so it has no deadline.',
        "none": 'Its createdAt, "long ago", is not a date that Leadline can read, '
        "so its last update or this import counts as its start.",
    }
    world.audit()
    assert "No deadline for 1 whose reviewBy is no clear date: either (04/03/2027)." in world.messages()[0].text
