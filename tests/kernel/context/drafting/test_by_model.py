import json

import pytest

from leadline.plugin.cli import run
from tests.support.model import NAME, ScriptedModel, text_of

TOKEN = "ghp_" + "a1B2" * 9
SOURCE = f"TRIES = 3\nauth = '{TOKEN}'\nother = 7\n\n\ndef fetch(url):\n    for _ in range(TRIES):\n        send(url)\n"
TRUE = {"subject": "`fetch`", "predicate": "tries", "object": "3 times", "quote": "for _ in range(TRIES):"}


@pytest.fixture
def model(project):
    project.write({"net.py": SOURCE})
    with ScriptedModel() as scripted:
        assert run(["kernel", "providers", "add", "--name", "m", "--host", scripted.url, "--model", NAME, "--use"]) == 0
        yield scripted


def test_a_models_fact_is_kept_only_if_its_source_bears_it_out(project, model):
    false = [
        TRUE | {"quote": "while True: retry()"},
        TRUE | {"object": "7 times"},
        TRUE | {"object": "five times"},
        TRUE | {"object": "3 times, with `backoff`"},
        TRUE | {"subject": "fetch_all"},
        TRUE | {"quote": "url"},
        "words",
    ]
    model.script(f"Here:\n```json\n{json.dumps({'facts': [*false, TRUE]})}\n```")
    found = project.json("draft", model=True, yes=True)
    assert ([(each["object"], each["place"]) for each in found["accepted"]], found["unfounded"]) == (
        [("3 times", "fetch")],
        7,
    )
    prompt = "".join(text_of(message) for message in model.requests[0]["messages"])
    assert "def fetch" in prompt and TOKEN not in prompt
    assert project.json("validate", strict=True)["evidence"][0]["verdict"] == "verified"
    assert project.json("draft", model=True)["waiting"] == [] and len(model.requests) == 1


def test_a_rejected_fact_does_not_return_in_other_words(project, model):
    model.script(json.dumps({"facts": [TRUE]}), json.dumps([TRUE | {"predicate": "attempts"}]))
    assert len(project.json("draft", model=True)["waiting"]) == 1
    project.json("draft", reject="all")
    project.write({"net.py": SOURCE + "# A note.\n"})
    assert project.json("draft", model=True)["waiting"] == [] and len(model.requests) == 2


def test_the_rules_still_draft_when_the_model_talks_nonsense(project, model):
    project.write({"net.py": "MAX_TRIES = 3\n"})
    model.script("I would rather not.")
    found = project.json("draft", model=True)
    assert len(found["waiting"]) == 1 and "the model's answer is not valid JSON" in found["skipped"][0]["reason"]


def test_without_a_model_the_error_says_how_to_set_one_up(project, monkeypatch):
    for name in ("ANTHROPIC", "OPENAI", "GROQ"):
        monkeypatch.delenv(f"{name}_API_KEY", raising=False)
    assert "providers add" in project.error("draft", model=True)
    assert not (project.path / "docs").exists()
