"""Homes that were stored in each format still open, with all that they held."""

import json
import zipfile
from datetime import datetime

import pytest

from leadline.auditor.ledger.migrations import MIGRATIONS
from leadline.kernel.experience.records import Failure, Lesson
from leadline.kernel.state.store import Store
from leadline.plugin.app.experience_access import experience_of
from tests.faults.make_stored_home import STORED


@pytest.mark.parametrize("way", ["in place", "restored"])
@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_stored_home_opens_and_goes_on(world, leadline, version, way, caplog):
    with zipfile.ZipFile(path := STORED / f"format-{version}.zip") as stored:
        manifest = json.loads(stored.read("manifest.json"))
        if way == "restored":
            assert leadline("restore", path)[0] == 0
        else:
            stored.extractall(world.home)
    world.now = datetime.fromisoformat(manifest["createdAt"])
    assert leadline("ledger", "verify", "--head", manifest["head"])[1]["problems"] == []
    assert caplog.text.count("was upgraded to format") == (version < len(MIGRATIONS))

    with world.app.ledger.read() as tx:
        statuses = {hypothesis.id: hypothesis.status for hypothesis in tx.hypotheses.all()}
        assert [(task.task, task.result) for task in tx.tasks.all()] == [("shop-1", "proven")]
        assert [claim.verdict for reply in tx.replies.all() for claim in reply.claims] == ["contradicted"]
        assert [(promise.kind, promise.state) for promise in tx.promises.all()] == [("report", "open")]
        assert all(tx.turns.of(spoken.speaker) for spoken in (*tx.replies.all(), *tx.promises.all()))
        assert (Store(tx).get(1).status, "write" in [step.tool for step in Store(tx).steps(1)]) == ("done", True)
    concluded = {"export": "confirmed", "cache": "refuted", "run-1": "confirmed"}
    assert statuses == concluded | {"notes": "active", "limits": "active"}
    assert world.project("cache")["conclusion"]["reason"] == "Größere Caches sind langsamer"
    assert world.project("notes")["lastAction"]["evidence"][0]["verdict"] == "contradicted"
    assert [(i.hypothesis, i.code) for i in world.incidents()] == [
        ("notes", "EVIDENCE_FAILED"),
        ("limits", "NEEDS_OPERATOR"),
    ]
    body = experience_of(world.app).store
    assert (len(body.all(Failure)), len(body.all(Lesson))) == (4, 1)

    world.press(world.messages()[0], "Approve")
    assert len(world.project("limits")["acceptance"]) == 1
    world.create("later")
    assert leadline("audit")[0] == 1
    body.history.check()
    assert leadline("ledger", "verify", "--head", manifest["head"])[1]["problems"] == []
