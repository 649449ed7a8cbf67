"""The commands, keys and exit codes that scripts depend on."""

import io
import json
import os
import stat
import sys
from pathlib import Path

import pytest

from leadline.plugin.cli import run
from tests.support.world import action, file


def home():
    return Path(os.environ["LEADLINE_HOME"])


@pytest.fixture
def leadline(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").write_text("content")

    def call(*words, stdin=None):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(stdin).encode())))
        code = run([word if isinstance(word, str) else json.dumps(word) for word in (*words, "--json")])
        return code, json.loads(capfd.readouterr().out)

    return call


def test_the_main_path(leadline, tmp_path):
    assert leadline("create", "--id", "h", "--data", {"goal": "g"})[1].keys() >= {"created", "project", "pushback"}
    code, reply = leadline("update", "--id", "h", "--data", "-", stdin=action(file("b")))
    assert (code, reply["updated"], reply["evidence"][0]["value"]) == (0, True, str(tmp_path / "b"))
    code, report = leadline("audit")
    assert (code, report["projects"][0]["findings"][0]["code"]) == (1, "EVIDENCE_FAILED")
    assert json.loads((home() / "reports/last-report.json").read_text()) == report
    assert "1 failing" in leadline("planner")[1]["text"]
    assert leadline("get", "--id", "h")[1]["issues"][0].startswith("EVIDENCE_FAILED")
    assert leadline("conclude", "--id", "h", "--as", "confirmed")[0] == 2
    assert "Acknowledged" in leadline("ack", leadline("incidents")[1]["incidents"][0]["id"])[1]["text"]
    (tmp_path / "b").write_text("content")
    assert leadline("conclude", "--id", "h", "--as", "confirmed")[1]["project"]["status"] == "confirmed"
    assert leadline("audit")[0] == 0
    assert leadline("list")[1]["projects"][0]["status"] == "confirmed"
    assert leadline("trends")[1]["agents"][0]["verifiedActions"] == 1
    assert [event["kind"] for event in leadline("history", "--id", "h")[1]["history"]][:3] == [
        "created",
        "updated",
        "verdict",
    ]
    assert leadline("ledger", "verify")[1]["ok"] is True
    assert stat.S_IMODE(home().stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("evidence", "code", "verdicts"),
    [
        (file("a"), 0, ["verified"]),
        ([file("b"), {"kind": "url", "value": "ftp://x"}, file("a")], 1, ["contradicted", "unverified", "verified"]),
        ([file("a"), {"kind": "command", "value": "true"}], 3, ["verified", "unverified"]),
    ],
)
def test_verify_answers_in_order_with_its_exit_code(leadline, evidence, code, verdicts):
    exit_code, reply = leadline("verify", "-", stdin=evidence)
    assert (exit_code, [result["verdict"] for result in reply["results"]]) == (code, verdicts)


@pytest.mark.parametrize(
    "words",
    [
        (),
        ("nonsense",),
        ("create", "--id", "h"),
        ("create", "--id", "h", "--data", "{"),
        ("get", "--id", "absent"),
        ("verify", "absent.json"),
        ("verify", "a"),
        ("planner", "nonsense"),
        ("import", "barnacle", "absent"),
        ("ledger", "verify", "--head", "x"),
    ],
)
def test_bad_input_is_a_json_error_with_exit_2(leadline, words):
    code, reply = leadline(*words)
    assert code == 2
    assert "Leadline failed" not in reply["error"]


def test_the_demo_catches_its_false_claims_and_leaves_no_state(leadline):
    code, demo = leadline("demo")
    assert [claim["verdict"] for claim in demo["claims"]] == ["verified"] * 2 + ["contradicted"] * 3 + ["unverified"]
    assert (code, len(demo["alerts"])) == (0, 1)
    verdicts = [[claim["verdict"] for claim in reply["claims"]] for reply in demo["replies"]]
    assert verdicts == [["contradicted"] * 2, ["verified"], []]
    assert not home().exists()


def test_a_backup_into_a_new_folder_can_be_repeated(leadline, tmp_path):
    files = {leadline("ledger", "backup", "saved/")[1]["file"] for _ in range(2)}
    assert files == set(map(str, (tmp_path / "saved").glob("*.zip")))
    assert len(files) == 2
