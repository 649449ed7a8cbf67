import shutil
import sqlite3
import stat
import threading
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from leadline.kernel.experience.records import Failure
from leadline.plugin.app.experience_access import experience_of
from leadline.plugin.operations.backup import archive
from tests.support.conversation import Conversation
from tests.support.experience import failure, teach
from tests.support.service import Service
from tests.support.world import action, file


@pytest.fixture
def saved(world, leadline):
    """A backup, after which more was recorded and learned."""
    world.create("before")
    teach(experience_of(world.app), failure("Build the docs"))
    code, reply = leadline("backup")
    assert code == 0
    world.create("after")
    teach(experience_of(world.app), failure("Migrate the billing database", tried="alembic upgrade"))
    return Path(reply["file"])


def state(world):
    names = [project["id"] for project in world.do("list")["projects"]]
    return names, [shadow.goal for shadow in experience_of(world.app).store.all(Failure)]


BEFORE = ["before"], ["Build the docs"]
AFTER = ["before", "after"], ["Build the docs", "Migrate the billing database"]


def repacked(saved, changes):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path := saved.with_name("changed.zip"), "w") as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if content is not None:
                new.writestr(name, content)
    return path


def with_sql(saved, script):
    with zipfile.ZipFile(saved) as old:
        (path := saved.with_name("edited.db")).write_bytes(old.read("ledger.db"))
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return repacked(saved, {"ledger.db": path.read_bytes()})


def test_a_restore_goes_back_is_announced_once_and_can_be_undone(world, leadline, saved):
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    code, reply = leadline("restore", saved)
    assert (code, state(world), leadline("ledger", "verify")[0]) == (0, BEFORE, 0)
    [message] = world.messages()
    assert all(words in message.text for words in ("was restored", reply["replacedHead"], reply["keptAt"]))
    teach(experience_of(world.app), failure("Rotate the signing keys", tried="gpg"))
    assert len(experience_of(world.app).history(10)) == 2
    assert (leadline("restore", reply["keptAt"])[0], state(world), len(world.messages())) == (0, AFTER, 1)


def test_a_backup_fills_a_new_home_and_holds_no_settings(world, leadline, saved, tmp_path):
    copy = shutil.copy(saved, tmp_path)
    world.app.ledger.close()
    shutil.rmtree(world.home)
    assert leadline("restore", copy)[1]["announced"] is False
    assert (state(world), (world.home / "config.json").exists()) == (BEFORE, False)


def test_a_backup_never_replaces_a_file(leadline, saved):
    content = saved.read_bytes()
    assert (leadline("backup", saved)[0], saved.read_bytes()) == (2, content)
    assert Path(leadline("backup", saved.parent)[1]["file"]).parent == saved.parent


@pytest.mark.parametrize("offset", [0, 4096, 40_960], ids=["header", "first table", "later page"])
def test_a_damaged_ledger_is_replaced_under_a_process_that_has_it_open(world, leadline, saved, offset):
    with closing(sqlite3.connect(world.app.ledger.path)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with world.app.ledger.path.open("r+b") as stream:
        stream.seek(offset)
        stream.write(b"damage" * 600)
    assert "is damaged" in leadline("backup")[1]["error"]
    assert "is damaged" in leadline("ledger", "verify")[1]["error"]
    kept = Path(leadline("restore", saved)[1]["keptAt"])
    assert b"damage" * 600 in (kept / "ledger.db").read_bytes()
    world.create("later")
    assert [project["id"] for project in leadline("list")[1]["projects"]] == ["before", "later"]
    assert ["was restored" in message.text for message in world.messages()] == [True]


def flipped(saved):
    content = bytearray(saved.read_bytes())
    content[600] ^= 0xFF
    return written(saved, content)


def written(saved, content):
    (path := saved.with_name("changed.zip")).write_bytes(content)
    return path


def without_an_object(saved):
    with zipfile.ZipFile(saved) as old:
        return repacked(saved, {next(name for name in old.namelist() if "/objects/" in name): None})


TRIGGER = "CREATE TRIGGER hush AFTER INSERT ON outbox BEGIN DELETE FROM outbox; END"
BAD = {
    "absent": (lambda s: s.with_name("nothing.zip"), "neither a backup"),
    "cut short": (lambda s: written(s, s.read_bytes()[:-200]), "not a whole"),
    "one bad byte": (flipped, "not a whole"),
    "another zip": (lambda s: repacked(s, {"manifest.json": None}), "not a Leadline backup"),
    "newer": (lambda s: repacked(s, {"manifest.json": '{"format": 2}'}), "newer Leadline"),
    "newer ledger": (lambda s: with_sql(s, "PRAGMA user_version = 99"), "newer Leadline"),
    "newer body": (lambda s: repacked(s, {"body/format.json": '{"format": 2}'}), "newer Leadline"),
    "no ledger": (lambda s: repacked(s, {"ledger.db": "words" * 100}), "is damaged"),
    "empty ledger": (lambda s: repacked(s, {"ledger.db": ""}), "is damaged"),
    "trigger": (lambda s: with_sql(s, TRIGGER), "foreign trigger"),
    "tampered": (lambda s: with_sql(s, "DELETE FROM hypotheses"), "was deleted"),
    "broken history": (without_an_object, "git failed"),
    **{
        name: (lambda s, name=name: repacked(s, {name: "x"}), "no part of a backup")
        for name in ("../out", "body/../../out", "/body/out", "config.json", "body/.git/config", "body/.GIT/hooks/x")
    },
}


def test_a_bad_backup_is_refused_and_changes_nothing(world, leadline, saved):
    for name, (spoil, words) in BAD.items():
        code, reply = leadline("restore", spoil(saved))
        assert (name, code, words in reply.get("error", ""), state(world)) == (name, 2, True, AFTER), reply
    assert ([path for path in saved.parent.iterdir() if path.is_dir()], world.messages()) == ([], [])


def test_a_backup_that_is_too_large_is_refused_before_it_is_unpacked(leadline, saved, monkeypatch):
    usage = shutil.disk_usage(saved)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=100_000))
    assert "are free" in leadline("restore", saved)[1]["error"]
    monkeypatch.setattr(archive, "MAX_FILES", 3)
    assert "the limit is 3" in leadline("restore", saved)[1]["error"]


def test_tampering_that_is_restored_on_purpose_is_still_reported(world, leadline, saved):
    assert leadline("restore", with_sql(saved, "DELETE FROM hypotheses"), "--allow-tampered")[0] == 0
    assert (world.audit(), leadline("backup")[0]) == ({"LEDGER_TAMPERED": "critical"}, 1)


def test_a_button_from_before_a_restore_grants_nothing_that_was_asked_after_it(world, leadline):
    world.create(acceptance=[file("a"), file("b")])
    saved = leadline("backup")[1]["file"]
    world.update(acceptance=[file("a")])
    [old] = world.messages()
    leadline("restore", saved)
    world.update(acceptance=[])
    world.press(old, "Approve")
    assert len(world.project()["acceptance"]) == 2
    world.press(world.messages()[-1], "Approve")
    assert world.project()["acceptance"] == []


def test_a_restore_neither_repeats_what_was_sent_nor_drops_what_was_waiting(world, leadline):
    talk = Conversation(world)
    talk.answer("The migration is running. I'll report back in 20 minutes.")
    world.app.attach_gateway(None)
    world.create("sent", **action(file("a")))
    world.audit()
    saved = leadline("backup")[1]["file"]
    world.app.attach_gateway(world)
    assert len(world.messages()) == 1
    talk.begin()
    talk.run("finished", "./migration.sh --status")
    talk.answer("The migration that was running has finished.")
    world.app.attach_gateway(None)
    world.create("waiting", **action(file("b")))
    world.audit()
    leadline("restore", saved)
    world.app.attach_gateway(world)
    talk.tick(hours=1)
    alert, announcement = world.messages()
    assert ("waiting" in alert.text, "was restored" in announcement.text, talk.challenges) == (True, True, [])


def test_no_write_to_a_running_service_is_lost_in_a_restore(world, leadline, private_state):
    with Service(private_state) as service:
        client, acknowledged, done = service.start().client("agent"), [], threading.Event()

        def create():
            params = {"action": "create", "id": f"h{len(acknowledged)}", "data": {"goal": "g"}}
            acknowledged.append(client.post("/v1/tool", json={"params": params}).json().get("created"))

        def keep_creating():
            while not done.is_set():
                create()

        create()
        (writer := threading.Thread(target=keep_creating)).start()
        try:
            saved = leadline("backup")[1]
            create_more = len(acknowledged) + 3
            while len(acknowledged) < create_more and writer.is_alive():
                done.wait(0.01)
            kept = leadline("restore", saved["file"])[1]["keptAt"]
        finally:
            done.set()
            writer.join()
        create()
        now = {project["id"] for project in client.get("/v1/status").json()["projects"]}
    with closing(sqlite3.connect(f"{kept}/ledger.db")) as db:
        aside = {name for (name,) in db.execute("SELECT id FROM hypotheses")}
    assert now | aside >= {f"h{number}" for number, created in enumerate(acknowledged) if created}
    assert (len(now & aside), bool(aside - now), bool(now - aside)) == (saved["hypotheses"], True, True)
    assert leadline("ledger", "verify")[1]["ok"]
