import os
import shutil
from datetime import UTC, datetime

import pytest

from tests.support.context import FEATURES, fact

SESSION, FACTS = "src/auth/session.py", f"{FEATURES}/auth/FACTS.jsonl"


def day(number):
    return datetime(2026, 2, number, tzinfo=UTC)


def drifted(project):
    return [message.split()[1] for message in project.findings() if "has drifted" in message]


@pytest.fixture
def committed(shop):
    shop.commit({}, at=day(1))
    return shop


def test_a_fact_drifts_when_its_source_changes_and_until_it_is_confirmed(committed):
    committed.write({SESSION: "changed"})
    assert drifted(committed) == ["A1"]
    committed.commit({})
    assert drifted(committed) == ["A1"]
    assert "A1 (drifted)" in committed.run("resume", task="inactivity").out
    committed.json("fact confirm", id="A1")
    assert "drifted" not in committed.run("resume", task="inactivity").out
    committed.commit({})
    shutil.rmtree(committed.path / ".context-state")
    assert drifted(committed) == []
    committed.commit({SESSION: "again"})
    assert "A1 (drifted)" in committed.run("resume", task="inactivity").out


def test_a_fresh_clone_is_quiet_about_code_committed_with_its_fact(committed, tmp_path):
    committed.add("auth", fact("A7", "a | b | c", "src/app.py"))
    committed.commit({"src/app.py": "written after the fact's date"}, at=day(2))
    committed.git("clone", "-q", "--depth", "9", f"file://{committed.path}", tmp_path / "clone")
    assert committed.at(tmp_path / "clone").json("validate", strict=True)["warnings"] == []


def test_a_clone_sees_the_same_drift_from_a_subfolder(shop, tmp_path):
    (shop.path / "part").mkdir()
    for name in ("docs", "src"):
        (shop.path / name).rename(shop.path / "part" / name)
    shop.commit({}, at=day(1))
    shop.commit({f"part/{SESSION}": "changed"}, at=day(2))
    shop.git("clone", "-q", shop.path, tmp_path / "clone")
    assert drifted(shop.at(tmp_path / "clone/part")) == ["A1"]


def test_touching_reverting_or_changing_line_ends_is_no_drift(committed):
    original = committed.read(SESSION)
    committed.commit({SESSION: "changed"})
    committed.commit({SESSION: original})
    (committed.path / SESSION).write_bytes(original.replace("\n", "\r\n").encode())
    os.utime(committed.path / "src/auth/login.py")
    assert drifted(committed) == []


def test_adding_another_fact_confirms_nothing(committed):
    committed.commit({SESSION: "changed"}, at=day(2))
    committed.add("auth", fact("A7", "a | b | c"))
    committed.commit({}, at=day(3))
    assert drifted(committed) == ["A1"]


@pytest.mark.parametrize(("date", "expected"), [("2026-02-05", []), ("2026-02-02", ["A7"]), ("2999-01-01", ["A7"])])
def test_a_new_row_is_as_old_as_its_date_unless_that_is_in_the_future(shop, date, expected):
    shop.commit({}, at=day(1))
    shop.commit({"src/app.py": "changed"}, at=day(4))
    shop.add("auth", fact("A7", "a | b | c", updated_at=date))
    assert drifted(shop) == expected


def test_without_git_a_drafted_fact_still_drifts(shop):
    shutil.rmtree(shop.path / ".git")
    shop.json("fact draft", route="auth", id="A7", subject="a", predicate="b", object="c", src="SESSION", write=True)
    assert drifted(shop) == []
    shop.write({SESSION: "changed"})
    assert drifted(shop) == ["A7"]


def test_a_repositorys_filters_are_not_run_and_cause_no_drift(committed, tmp_path):
    committed.commit({".gitattributes": "* filter=big diff=big\n"})
    for key in ("filter.big.clean", "diff.big.textconv"):
        committed.git("config", key, f"touch {tmp_path}/ran; cat")
    committed.write({SESSION: "the large content that a pointer stands for"})
    assert drifted(committed) == []
    assert not (tmp_path / "ran").exists()


def test_confirming_changes_one_row_and_refuses_what_it_cannot_vouch_for(shop):
    before = ("\ufeff{broken\n\n" + shop.read(FACTS)).replace("\n", "\r\n")
    (shop.path / FACTS).write_bytes(before.encode())
    shop.json("fact confirm", id="A2")
    pairs = zip(before.split("\r\n"), shop.read(FACTS).split("\r\n"), strict=True)
    [changed] = [new for old, new in pairs if old != new]
    assert '"id":"A2"' in changed and "confirmed_at" in changed
    shop.write({SESSION: None})
    assert "does not exist" in shop.error("fact confirm", id="A1")
    shop.add("other", fact("A2", "a | b | c"))
    assert "--route" in shop.error("fact confirm", id="A2")
