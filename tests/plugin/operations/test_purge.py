"""Secrets are kept out of every store, and can be purged from a home that holds some."""

import json
import subprocess
import zipfile

import pytest

from leadline.auditor.ledger import integrity, vault
from leadline.bridges.base import secrets
from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.experience.records import Note
from leadline.plugin.app.experience_access import experience_of
from leadline.plugin.operations.backup.save import back_up
from leadline.plugin.operations.purge import purge
from tests.support.ledger_file import sql
from tests.support.world import action

PASSWORD = "Tr0ub4dor-x9"
LOGIN = {"kind": "command", "value": f"sh login.sh -u admin:{PASSWORD}"}
LEAKY = {"kind": "command", "value": f'PW={PASSWORD}; cat settings; echo "bad login $PW"; test -e missing'}


def use_secrets(world):
    world.write("login.sh", 'test "$2" = "admin:$(cat known)"')
    world.write("known", PASSWORD)
    world.write("settings", f"DB_PASS={PASSWORD}")
    world.create(log=[{"action": f"Ran mysql -p{PASSWORD}"}], **action(LOGIN, LEAKY))
    world.audit()
    store = experience_of(world.app, "main").store
    for text in ("Another note", f"Use DB_PASS={PASSWORD} here"):
        with store.change() as change:
            change.put(Note(at=change.now, text=text, author="operator", source="test"), "Note")


def holders(home):
    found = [path.name for path in home.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]
    objects = subprocess.check_output(["git", "-C", home / "body", "cat-file", "--batch-all-objects", "--batch"])
    return found + ["the body's history"] * (PASSWORD.encode() in objects)


def verdicts(world):
    world.audit(everything=True)
    return [piece["verdict"] for piece in world.project()["lastAction"]["evidence"]]


def test_no_store_holds_a_secret_and_evidence_with_one_is_still_checked(world):
    use_secrets(world)
    with zipfile.ZipFile(back_up(world.app)["file"]) as backup:
        assert not any(PASSWORD.encode() in backup.read(name) or "key" in name for name in backup.namelist())

    assert holders(world.home) == []
    assert PASSWORD not in json.dumps([world.project(), world.say("show h"), [m.text for m in world.messages()]])
    assert verdicts(world) == ["verified", "contradicted"]


def test_without_its_key_sealed_evidence_is_unverified_until_it_is_sent_again(world):
    use_secrets(world)
    (world.home / vault.KEY_FILE).unlink()
    assert verdicts(world) == ["unverified", "unverified"]

    world.update(**action(LOGIN))

    assert verdicts(world) == ["verified"]


@pytest.fixture
def careless(world, monkeypatch):
    """A home as a version that masked nothing would have left it."""
    monkeypatch.setattr(secrets, "_known", set())
    with monkeypatch.context() as patch:
        patch.setattr(secrets, "_masked_line", secrets._masked)
        patch.setattr(secrets, "_spans", lambda text: [])
        use_secrets(world)
        world.messages()
    return world


def test_a_purge_leaves_no_secret_and_a_chain_that_verifies(careless):
    world = careless
    assert {"the body's history", "last-report.json"} < set(holders(world.home))
    with world.app.ledger.read() as tx:
        head = integrity.head_of(tx)

    result = purge(world.app, "ada")

    assert holders(world.home) == []
    with world.app.ledger.read() as tx:
        checked = integrity.verify(tx, head, integrity.losses(world.app.ledger))
    assert checked.problems == []
    assert f"operator ada masked secrets in {result['entries']} entries" in checked.purges[0]
    assert "purged" in world.messages()[0].text
    assert verdicts(world) == ["verified", "contradicted"]
    assert len(experience_of(world.app, "main").store.all(Note)) == 2
    assert purge(world.app, "ada")["entries"] == 0


def test_a_purged_entry_is_still_guarded_and_a_purge_hides_no_edit(careless):
    purge(careless.app, "ada")
    sql(careless, "UPDATE history SET data = replace(data, 'mysql', 'psql')")

    assert careless.audit()["LEDGER_TAMPERED"] == "critical"
    with pytest.raises(LeadlineError, match="Nothing was purged, because history entry"):
        purge(careless.app, "ada")
