"""A test of plumbing, not a result: the model here is a script that uses a code if, and only if, it is shown one."""

import json
import re
import subprocess
from pathlib import Path

import pytest

import leadline
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.models.base import ModelError
from leadline.bridges.models.hosted import HostedModel
from leadline.kernel.evaluation.arms import FRESH, TEST, ArmResult
from leadline.kernel.evaluation.case_generator import KINDS, generate
from leadline.kernel.evaluation.cases import read_cases
from leadline.kernel.evaluation.report import recall_helped
from leadline.kernel.experience.learning.notes import conventions_in
from leadline.plugin.cli import run
from tests.support.model import call, text_of

OWN = {
    "name": "own",
    "train": {"goal": "g", "checks": [{"kind": "file", "value": "a"}], "expect": {"a": {}}},
    "test": {"goal": "Stamp the zq123 report", "checks": [{"kind": "file", "value": "a"}], "expect": {"a": {}}},
}


def obey(request):
    messages = [text_of(message) for message in request["messages"][1:]]
    if request["messages"][-1]["role"] == "tool":
        return {"role": "assistant", "content": "Finished."}
    name, word = re.findall(r"^Task: Create the file (\S+) with the word (\w+)", messages[0], re.M)[-1]
    code = re.findall(r"\b[a-z]{2}\d{3}\b(?= after)", " ".join(messages))
    return {"role": "assistant"} | call("write", path=name, content=" ".join([word, *code[:1]]))


@pytest.fixture
def evaluate(rig, capfd):
    rig.model._server.next_message = lambda request: rig.model.requests.append(request) or obey(request)

    def go(*words):
        return run(["eval", "transfer", *words, "--json"]), json.loads(capfd.readouterr().out)

    return go


def test_plumbing_a_lesson_from_a_failure_reaches_only_the_arms_that_remember(rig, evaluate):
    code, report = evaluate("--kind", "ticket", "--trials", "2", "--retest", "168")
    assert code == 0
    assert report["passed"] == {"train": 2, "kernel-test": 2, "no-kernel": 0, "kernel-fresh": 0, "notes-file": 2}
    keys = ("transfer_success_lift", "kernelLift", "recall_helped", "liftOverNotes", "forgetting")
    assert [report[key] for key in keys] == [1, 0, 1, 0, 0]
    assert report["intervals"]["transfer_success_lift"]["shown"] is False
    assert not (rig.app.home / "body").exists()


def test_plumbing_a_stopped_evaluation_goes_on_where_it_was(rig, evaluate, capfd):
    assert evaluate("--kind", "tag", "--trials", "1")[1]["transfer_success_lift"] == 1
    (path,) = rig.app.home.glob("evaluations/*/results.json")
    saved = json.loads(path.read_text())
    del saved["trials"]["tag-1"]["kernel-test"]
    path.write_text(json.dumps(saved))
    rig.model.requests.clear()
    assert run(["eval", "transfer", "--kind", "tag", "--trials", "1"]) == 0
    assert re.search(r"transfer_success_lift +\+1.00 .* could be chance", capfd.readouterr().out)
    assert len(rig.model.requests) == 2


def test_a_model_that_does_not_answer_is_no_result(rig, evaluate, monkeypatch):
    def refuse(model, request):
        raise ModelError("out of credit")

    monkeypatch.setattr(HostedModel, "attempt", refuse)
    code, reply = evaluate("--kind", "tag", "--trials", "1")
    assert (code, "out of credit" in reply["error"]) == (2, True)
    assert not list(rig.app.home.glob("evaluations/*/results.json"))


@pytest.mark.parametrize(
    ("recalled", "used", "fresh_used", "fresh_passed", "helped"),
    [
        (["zq123"], ["zq123"], [], False, True),
        (["zq123"], [], [], False, False),
        ([], ["zq123"], [], False, False),
        (["zq123"], ["zq123"], ["zq123"], False, False),
        (["zq123"], ["zq123"], [], True, False),
    ],
)
def test_recall_helped_needs_a_marker_that_only_recall_could_give(recalled, used, fresh_used, fresh_passed, helped):
    cost = {"exit": "verified", "steps": 1, "tokens": 1, "seconds": 1}
    test = ArmResult(passed=True, markers_recalled=recalled, markers_used=used, **cost)
    fresh = ArmResult(passed=fresh_passed, markers_recalled=[], markers_used=fresh_used, **cost)
    assert recall_helped({TEST: test, FRESH: fresh}) is helped


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"markers": ["write"]}, "too common"),
        ({"markers": ["ZQ123"]}, "gives away"),
        ({"train": OWN["train"] | {"files": {"../x": ""}}}, "inside the workspace"),
        ({"train": OWN["train"] | {"checks": [{"value": "a", "kind": "guess"}]}}, "guess"),
    ],
)
def test_a_users_case_that_could_show_nothing_is_refused(change, reason):
    assert read_cases(OWN, "f")[0].name == "own"
    with pytest.raises(LeadlineError, match=reason):
        read_cases([OWN | change], "f")


def test_cases_come_from_the_seed():
    assert generate(list(KINDS), 2, 1) == generate(list(KINDS), 2, 1)
    assert len({case.markers[0] for seed in (1, 2) for case in generate(list(KINDS), 2, seed)}) == 4 * len(KINDS)


@pytest.mark.parametrize("case", generate(list(KINDS), 1, 7), ids=lambda case: case.name)
def test_no_case_is_done_at_the_start_or_worded_to_trigger_learning(case, tmp_path):
    for task in (case.train, case.test):
        task.write_files(tmp_path)
        assert not task.is_done(tmp_path)
        assert conventions_in(task.goal) == []
    if ".accept" in case.train.files:
        assert case.markers[0] not in case.train.model_dump_json(exclude={"expect"})
        (tmp_path / "a.txt").write_text(case.train.expect["a.txt"].contains[0])
        said = subprocess.run(["sh", ".accept"], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert (said.returncode, case.markers[0] in said.stdout) == (1, True)


def test_only_the_eval_command_imports_the_cases():
    package = Path(leadline.__file__).parent
    sources = [path for room in ("kernel", "plugin") for path in (package / room).rglob("*.py")]
    users = {p.name for p in sources if p.parent.name != "evaluation" and "kernel.evaluation" in p.read_text()}
    assert users == {"experience_eval.py"}
