"""A disk that is full, a home that cannot be written, and files that are damaged or too new."""

import contextlib
import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from leadline.auditor.ledger.database import LedgerError
from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.experience.records import Failure
from leadline.plugin.app.experience_access import experience_of
from leadline.plugin.web.background import Background
from tests.support.conversation import RED, Conversation
from tests.support.experience import failure, teach
from tests.support.world import action, file

IN_A_READ_ONLY_HOME = """
import os, pathlib
import leadline.plugin.web.server
from leadline.plugin.cli import run

def everything(*more):
    for command in ('update --id h --data {"log":"x"}', "audit", "planner audit", "backup", *more):
        run([*command.split(), "--json"])

# The first round also loads the code, which the other user may not be able to read.
run(["create", "--id", "h", "--data", '{"goal": "g"}'])
everything()
for path in [*pathlib.Path("home").rglob("*"), pathlib.Path("home")]:
    path.chmod(0o555)
if os.getuid() == 0:
    os.setuid(65534)
everything("serve --port 0")
"""


@contextlib.contextmanager
def full_disk(room=4096):
    """No file can be written past `room`. That holds for this process and those that it starts."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_on_a_full_disk_a_write_is_refused_and_all_that_was_acknowledged_stays(world, leadline):
    world.create("first")
    with full_disk(world.home.joinpath("ledger.db-wal").stat().st_size + 300_000):
        replies = {f"h{n}": world.call("create", f"h{n}", {"goal": "x" * 10_000}) for n in range(15)}
    stored = [name for name, reply in replies.items() if "error" not in reply]
    assert 0 < len(stored) < 15
    assert all("Free some disk space" in reply["error"] for reply in replies.values() if "error" in reply)
    world.create("last")
    assert [project["id"] for project in world.do("list")["projects"]] == ["first", *stored, "last"]
    assert leadline("ledger", "verify")[1]["ok"]


def test_on_a_full_disk_a_step_of_the_body_is_whole_or_absent(world):
    experience = experience_of(world.app)
    teach(experience, failure("Build the docs"))
    with full_disk(100), pytest.raises(LeadlineError):
        teach(experience, failure("Migrate the billing database", tried="alembic upgrade"))
    teach(experience, failure("Rotate the signing keys", tried="gpg"))
    assert [shadow.goal for shadow in experience.store.all(Failure)] == ["Build the docs", "Rotate the signing keys"]


def test_a_message_whose_delivery_cannot_be_noted_goes_out_once(world):
    world.app.attach_gateway(None)
    world.create(**action(file("missing")))
    world.audit()
    world.app.attach_gateway(world)
    with full_disk():
        for _ in range(3):
            with pytest.raises(LedgerError):
                world.app.deliver()
    assert (len(world.messages()), world.messages()) == (1, [])


def test_a_correction_whose_delivery_cannot_be_noted_goes_out_once(world):
    talk = Conversation(world)
    talk.run(RED)
    talk.answer("All tests pass.", settle=False)
    talk.follow_ups = ["One test still fails."]
    with full_disk():
        for _ in range(3):
            with pytest.raises(LedgerError):
                talk.tick()
    talk.tick()
    assert ["did not hold" in text for text in talk.texts] == [False, True, False]


def test_the_operator_hears_once_that_audits_are_failing(world):
    world.create()
    background = Background(world.app)
    for outage in (1, 2):
        with full_disk():
            for _ in range(3):
                with pytest.raises(LedgerError):
                    background.audit()
        background.audit()
        told = [message.text.partition("\n")[0][2:] for message in world.sent]
        assert told == ["Leadline: audits are failing", "Leadline: audits work again"] * outage


def test_a_read_only_home_is_named_by_every_command_that_writes():
    # Not pytest's folder, which another user cannot enter.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        env = os.environ | {"HOME": folder, "OPENCLAW_STATE_DIR": folder, "LEADLINE_HOME": f"{folder}/home"}
        done = subprocess.run([sys.executable, "-c", IN_A_READ_ONLY_HOME], cwd=folder, env=env, capture_output=True)
    errors = [json.loads(line)["error"] for line in done.stdout.splitlines()[-5:]]
    assert [error.startswith("Cannot ") and f"{folder}/home" in error for error in errors] == [True] * 5, errors
    assert done.stderr == b""


def test_a_ledger_that_was_emptied_is_not_taken_for_a_new_one(world, leadline):
    leadline("create", "--id", "h", "--data", {"goal": "g"})
    leadline("audit")
    saved = leadline("backup")[1]["file"]
    for path in world.home.glob("ledger.db*"):
        path.unlink()
    (world.home / "ledger.db").touch()
    assert "is damaged" in leadline("list")[1]["error"]
    assert (world.home / "ledger.db").read_bytes() == b""
    assert leadline("restore", saved)[1]["hypotheses"] == 1


def test_a_process_never_writes_on_to_a_ledger_that_was_removed(world, leadline):
    world.create("old")
    shutil.rmtree(world.home)
    world.home.mkdir()
    world.create("new")
    assert [project["id"] for project in leadline("list")[1]["projects"]] == ["new"]


@pytest.mark.parametrize("head", ["{", "7", '["a", 1]'])
def test_a_garbled_head_is_tampering_and_stops_no_audit(world, head):
    world.create()
    with contextlib.closing(sqlite3.connect(world.app.ledger.path)) as db, db:
        db.execute("UPDATE meta SET value = ? WHERE key = 'head'", (head,))
    assert world.audit()["LEDGER_TAMPERED"] == "critical"


def test_a_damaged_body_stops_no_audit_and_is_left_as_it_is(world, leadline):
    teach(experience_of(world.app), failure())
    (shelf := experience_of(world.app).store.folder / "shadow.json").write_text('{"shadow": {"1": ')
    world.create(**action(file("missing")))
    assert leadline("audit")[0] == 1
    assert str(shelf) in leadline("planner", "lessons")[1]["text"]
    assert shelf.read_text() == '{"shadow": {"1": '


def test_a_kill_while_the_body_was_being_made_does_not_block_it(world):
    body = experience_of(world.app).store
    (body.root / ".git").mkdir(parents=True)
    for name in (".git/HEAD", ".git/config.lock", ".git/index.lock", "../body.preparing"):
        (body.root / name).write_text("ref: refs/heads/main\n")
    teach(experience_of(world.app), failure())
    assert len(body.all(Failure)) == 1


def test_a_ledger_from_a_newer_version_is_refused_by_every_command_and_not_touched(world, leadline):
    with contextlib.closing(sqlite3.connect(world.app.ledger.path)) as db:
        db.execute("PRAGMA user_version = 99")
    content = world.app.ledger.path.read_bytes()
    for command in (("list",), ("audit",), ("backup",), ("create", "--id", "h", "--data", {"goal": "g"})):
        code, reply = leadline(*command)
        assert (code, "newer Leadline" in reply["error"]) == (2, True)
    assert world.app.ledger.path.read_bytes() == content
