import os
from pathlib import Path

import pytest

from leadline.bridges import sandbox
from tests.support.context import fact
from tests.support.peers import absent


def verdicts(shop, code=0, **flags):
    return [(result["verdict"], result["detail"]) for result in shop.json("validate", code=code, **flags)["evidence"]]


def test_contradicted_evidence_is_an_error_and_marks_the_fact_until_it_passes(shop):
    shop.add(
        "ops", fact("E", "Zeppelins | use | helium", evidence={"kind": "file", "value": "src/app.py", "expect": "He"})
    )
    assert verdicts(shop, code=1)[0][0] == "contradicted"
    assert "E (contradicted)" in shop.run("resume", task="zeppelins").out
    assert "contradicted" in shop.error("fact confirm", id="E")
    shop.write({"src/app.py": "gas = 'He'"})
    assert verdicts(shop)[0][0] == "verified"
    assert "contradicted" not in shop.run("resume", task="zeppelins").out
    assert not Path(os.environ["LEADLINE_HOME"]).exists()


def test_a_repositorys_commands_run_only_when_asked(shop):
    shop.add(
        "ops", fact("E", "Zeppelins | use | helium", evidence=[{"cmd": "grep -q helium src/app.py", "kind": "shell"}])
    )
    [(verdict, detail)] = verdicts(shop, strict=True, fetch=True)
    assert verdict == "unverified" and "--run-commands" in detail
    if not sandbox.available():
        absent("no sandbox works here")
    assert verdicts(shop, code=1, run_commands=True)[0][0] == "contradicted"


def test_a_repositorys_addresses_are_contacted_only_when_asked(shop, cq):
    shop.add("ops", fact("E", "a | b | c", evidence={"kind": "url", "value": f"{cq.url}/api/v1/knowledge"}))
    assert verdicts(shop, run_commands=True)[0][0] == "unverified" and cq.requests == []
    assert verdicts(shop, fetch=True)[0][0] == "verified"


@pytest.mark.parametrize(
    "place", [{"value": "../private.txt"}, {"value": "link"}, {"value": "private.txt", "cwd": ".."}]
)
def test_evidence_cannot_probe_files_outside_the_repository(shop, tmp_path, place):
    (tmp_path / "private.txt").write_text("guess")
    (shop.path / "link").symlink_to(tmp_path / "private.txt")
    shop.add("ops", fact("E", "a | b | c", evidence={"kind": "file", "expect": "guess"} | place))
    assert verdicts(shop) == [("unverified", "not checked: it points outside the repository")]


def test_prose_is_ignored_and_unreadable_evidence_warns(shop):
    shop.add(
        "ops", fact("P", "a | b | c", evidence="seen on staging"), fact("U", "a | b | c", evidence={"kind": "vibes"})
    )
    [warning] = shop.findings()
    assert "U has unreadable evidence" in warning
