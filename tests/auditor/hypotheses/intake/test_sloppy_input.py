"""What models really send."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.auditor.hypotheses.intake.changes import KEYS, read_changes
from leadline.auditor.hypotheses.intake.dates import read_date
from leadline.auditor.records import events
from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.operations.agent_tool import call_tool
from tests.support.world import action, file

NOW = datetime(2026, 12, 25, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    "evidence",
    [
        {"kind": "Commit", "value": "  {hash}\n"},
        [{"type": "git_commit", "hash": "{hash}", "description": "the fix"}],
        {"commit": "{hash}", "repo": "~/workspace", "expect": None},
        '[{"kind": "commit", "value": "head", "pushed": "false"}]',
    ],
)
@pytest.mark.parametrize("wrap", [lambda data: data, json.dumps, lambda data: json.dumps(json.dumps(data))])
def test_unambiguous_evidence_is_accepted_and_pinned(world, monkeypatch, evidence, wrap):
    monkeypatch.setenv("HOME", str(world.workspace.parent))
    head = world.repo.commit({"a": "a"})
    evidence = json.loads(json.dumps(evidence).replace("{hash}", head[:8].upper()))
    reply = world.call("Create", " h ", wrap({"Goal": "g", "last_action": {"description": "d", "evidence": evidence}}))
    [stored] = reply["project"]["lastAction"]["evidence"]
    assert (stored["kind"], stored["value"], stored["repo"], stored["verdict"]) == (
        "commit",
        head,
        str(world.workspace),
        "verified",
    )


def test_fields_beside_data_and_evidence_beside_the_log_are_found(world):
    params = {"action": "create", "data": {"id": "h", "log": "Wrote it", "evidence": file("absent")}, "goal": "g"}
    reply = call_tool(world.app, params, world.app.origin())
    assert (reply["project"]["lastAction"]["description"], reply["evidence"][0]["verdict"]) == (
        "Wrote it",
        "contradicted",
    )


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        ('{"goal": ', "not valid JSON"),
        ("just words", "should be a JSON object"),
        ({"hypothesis": "h"}, '"data.goal" is missing'),
        ({"goal": {"a": 1}}, "goal should be text"),
        ({"goal": "g", "reviewBy": "01/02/2027"}, "year-month-day"),
        ({"goal": "g", "reviewBy": "next sprint"}, "send one like"),
        ({"goal": "g", "outcomeReached": "mostly"}, "true or false"),
        ({"goal": "g", "evidence": file("a")}, "belongs to an action"),
        ({"goal": "g", **action({"kind": "screenshot", "value": "a"})}, "use commit, url, file"),
        ({"goal": "g", **action({"kind": "file"})}, 'needs a "value"'),
        ({"goal": "g", **action(file("a", sha265="0"))}, 'did you mean "sha256"'),
        ({"goal": "g", **action(file("a", sha256="abc"))}, "64 hexadecimal digits"),
        ({"goal": "g", **action(file("a", timeoutSeconds="soon"))}, "timeoutSeconds should be a valid number"),
        ({"goal": "g", **action(*[file("a")] * 101)}, "the limit is 100"),
        ({"goal": "g" * 300_000}, "256 KiB"),
        ('{"goal":' + "[" * 5000 + "]" * 5000 + "}", "nested more than 64"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_is_ambiguous_is_refused_with_what_to_send(world, data, advice):
    assert advice in world.call("create", "h", data)["error"]
    assert world.call("list")["projects"] == []


@pytest.mark.parametrize("name", ["../up", "a/b", "two words", "", "x" * 101])
def test_an_id_is_one_plain_word(world, name):
    assert "id" in world.call("create", name, {"goal": "g"})["error"]


def test_an_unknown_field_is_named_and_kept_in_the_history(world):
    assert any('did you mean "nextAction"' in line for line in world.create(nextActoin="later")["pushback"])
    with world.app.ledger.read() as tx:
        assert tx.history.of("h", events.Created)[0].event.ignored == {"nextActoin": "later"}


def test_sending_back_what_get_returned_changes_nothing(world):
    world.create(log="First", acceptance=file("done"), kpis=[{"name": "p95"}], **action(world.write("a")))
    before = world.project()
    reply = world.call("update", "h", before)
    assert reply["pushback"] == []
    assert reply["project"] | {"updatedAt": 0, "verifications": 0} == before | {"updatedAt": 0, "verifications": 0}


def test_half_an_emoji_can_be_stored(world):
    assert world.call("create", "h", '{"goal": "cut \\ud83d"}')["project"]["goal"] == "cut \ufffd"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("2027-01-05", "2027-01-05"),
        ("2027/1/5", "2027-01-05"),
        ("20270105", "2027-01-05"),
        ("Jan 5, 2027", "2027-01-05"),
        ("5th January 2027", "2027-01-05"),
        ("by January 5", "2027-01-05"),
        ("05.01.2027", "2027-01-05"),
        ("13/01/2027", "2027-01-13"),
        ("01/13/2027", "2027-01-13"),
        ("Tomorrow", "2026-12-26"),
        ("in 2 weeks", "2027-01-08T12:00:00+00:00"),
        ("2027-01-05 09:30", "2027-01-05T09:30:00+00:00"),
        ("2027-01-05T09:30:00+03:00", "2027-01-05T09:30:00+03:00"),
        ("Tue Jan 05 2027 09:30:00 GMT+0100 (Central European Time)", "2027-01-05T09:30:00+01:00"),
        ("1799141400000", "2027-01-05T09:30:00+00:00"),
    ],
)
def test_a_date_is_read_in_its_usual_spellings(text, meaning):
    assert read_date(text, NOW, UTC).isoformat() == meaning


@pytest.mark.parametrize("text", ["5", "March", "2027", "Friday", "2027-02-30", "03/04/27", "soon"])
def test_a_partial_or_impossible_date_is_not_guessed(text):
    with pytest.raises(ValueError, match="send"):
        read_date(text, NOW, UTC)


NAMES = st.sampled_from([*KEYS, "evidence", "kind", "value", "description", "date", "name", "check", "file", "url"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12) | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=12,
)


@given(st.dictionaries(NAMES, VALUES, max_size=3))
def test_any_json_is_read_or_explained(data):
    try:
        assert isinstance(read_changes(data, NOW, UTC).fields, dict)
    except LeadlineError as error:
        assert str(error).endswith((".", "?"))


@given(st.text("0123456789-/.:, TZ+JanMyeidPM", max_size=24))
def test_any_text_is_a_date_or_explained(text):
    try:
        assert 1970 <= read_date(text, NOW, UTC).year < 9999
    except ValueError as error:
        assert "send" in str(error)
