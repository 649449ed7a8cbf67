from datetime import UTC, timedelta

import pytest

from leadline.auditor.reports import trends
from leadline.bridges.base.errors import LeadlineError
from tests.support.world import action, file


def commit(world, day, at=None):
    return {"kind": "commit", "value": world.repo.commit({f"f{day}": "x"}, at=at or world.now)}


def measured(world, days):
    with world.app.ledger.read() as tx:
        result = trends.measure(tx, days, UTC).to_json()
    return {row["id"]: row for row in result["agents"]}


def test_over_a_month_a_steady_agent_and_a_churning_one_are_told_apart(world):
    world.now = world.now.replace(hour=9)
    world.create("steady", agent="ann")
    world.create("spinning", agent="bob")
    once = commit(world, "once")
    for day in range(30):
        world.update("steady", nextAction=f"Part {day + 1}", **action(commit(world, day), once))
        step = {"nextAction": ("Refactor", "Investigate")[day % 2], "reviewBy": f"in {61 + day} days"}
        world.update("spinning", **step, **action(once, description=f"Worked on day {day}"))
        world.audit()
        assert not [f for f in world.report.findings if f.hypothesis == "steady" and f.severity != "hint"]
        world.wait(days=day < 29)
    assert {f.code for f in world.report.findings if f.severity != "hint"} == {"CHURN", "NO_PROGRESS"}
    month = measured(world, 30)
    assert (month["ann"]["judgement"], month["ann"]["verifiedPerDay"], month["ann"]["deadlinesMoved"]) == (
        "progress",
        [1] * 30,
        0,
    )
    assert (month["bob"]["judgement"], month["bob"]["verifiedActions"], month["bob"]["deadlinesMoved"]) == (
        "churn",
        1,
        30,
    )
    assert month["ann"]["medianSecondsToVerified"] == pytest.approx(86400, abs=5)
    text = world.say("trends 7d")
    assert "Agent bob: churn ▁▁▁▁▁▁▁ 0 verified actions, 7 updates" in text
    assert "Agent ann: progress ███████ 7 verified actions, 7 updates" in text


def test_the_share_of_contradicted_claims_counts_each_once_even_after_a_retraction(world):
    world.create(acceptance=file("later"), **action(world.write("a"), file("absent")))
    world.audit()
    world.do("retract", reason="Wrong path")
    assert [measured(world, 7)["main"][key] for key in ("claimsDecided", "contradictedShare")] == [2, 0.5]


def test_giving_up_is_not_counted_as_churn(world):
    world.create()
    for number in range(6):
        world.update(log=f"Tried way {number}")
    assert measured(world, 7)["main"]["judgement"] == "churn"
    world.do("conclude", **{"as": "refuted", "reason": "None of them helps"})
    assert (measured(world, 7)["main"]["judgement"], world.audit()) == ("quiet", {})


@pytest.mark.parametrize(
    ("steps", "sign"),
    [
        (lambda w: [w.update(log=f"Thinking {n}") for n in range(5)], "5 updates with no new verified evidence"),
        (lambda w: [w.update(**action(w.write("a"), description=f"Pass {n}")) for n in range(3)], "cited again"),
        (lambda w: [w.update(nextAction=step, log="x") for step in ("Profile it", "write THE exporter")], "came back"),
        (lambda w: w.update(**action(commit(w, 0, w.now - timedelta(days=90)))), "days older than the hypothesis"),
    ],
)
def test_each_sign_of_churn_fires_and_new_evidence_clears_it(world, steps, sign):
    world.create()
    steps(world)
    assert world.audit() == {"CHURN": "warning"}
    assert sign in world.report.findings[0].detail
    world.update(**action(world.write("a", "new content")))
    assert world.audit() == {}


@pytest.mark.parametrize(
    ("text", "days"), [(None, 7), ("30d", 30), ("4W", 28), ("36h", 2), ("14 days", 14), ("month", 30)]
)
def test_a_window_is_read(text, days):
    assert trends.read_window(text) == days


@pytest.mark.parametrize("text", ["0d", "9999d", "-1", "soon"])
def test_a_bad_window_is_explained(text):
    with pytest.raises(LeadlineError, match="like 7d"):
        trends.read_window(text)
