"""Pages and forms, without a browser."""

from datetime import UTC, datetime

import pytest

from leadline.auditor.records import events
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.plugin.web.portal import charts
from leadline.plugin.web.portal.site import Site
from tests.support.world import action, file


def test_every_page_of_an_empty_home_says_what_to_do(visitor):
    pages = visitor.crawl()
    assert {response.status_code for response in pages.values()} == {200}
    lists = "conversations", "jobs", "claims", "promises", "scans", "incidents", "alerts", "hypotheses", "runs"
    for path in ("/", "/context", *(f"/{name}" for name in lists)):
        assert 'class="empty"' in pages[path].text
    assert "Demo" not in pages["/"].text


def test_search_and_filters_narrow_the_list(world, visitor):
    world.create("strasse", goal="Die GRÖSSE der Straße, 100%")
    world.create("other", agent="second", **action(file("missing.txt")))
    world.create("old", goal="Forgotten work")
    world.say("abandon old no use")
    world.say("archive old")

    def found(query):
        return [row["id"] for row in visitor.get(f"/v1/hypotheses?{query}").json()["items"]]

    assert found("") == ["other", "strasse"]
    assert found("q=größe+STRASSE") == found("q=%25") == found("agent=main") == ["strasse"]
    assert found("standing=failing") == found("agent=second&status=active") == ["other"]
    assert found("q=forgotten") == found("status=archived") == ["old"]
    assert "Nothing matches" in visitor.read("/hypotheses?q=%27+OR+1+--&self=1&page=7")


def test_a_page_parses_only_its_own_hypotheses(world, monkeypatch):
    with world.app.ledger.write() as tx:
        for number in range(300):
            fields = {"agent": "main", "workspace": str(world.workspace), "created_at": tx.now, "updated_at": tx.now}
            tx.hypotheses.save(Hypothesis(id=f"h{number:03}", goal="Ship it", **fields), events.Created())
    world.audit()
    parsed, parse = [], Hypothesis.model_validate_json
    monkeypatch.setattr(Hypothesis, "model_validate_json", lambda doc: parsed.append(doc) or parse(doc))
    page = Site(world.app).queries.hypotheses(2, search="ship")
    assert (page.total, page.items[0].hypothesis.id, page.has_more, len(parsed)) == (300, "h025", True, 25)


def test_a_damaged_record_hides_nothing_else(world, visitor):
    for name in ("whole", "broken"):
        world.create(name, **action(file("missing.txt")))
    world.audit()
    with world.app.ledger.write() as tx:
        tx.db.execute("UPDATE hypotheses SET doc = '{' WHERE id = 'broken'")
        tx.db.execute("UPDATE incidents SET doc = '{' WHERE instr(doc, 'broken')")
        tx.db.execute("UPDATE history SET data = '{}' WHERE kind = 'verdict' AND hypothesis = 'whole'")
    assert all("whole" in visitor.read(path) for path in ("/hypotheses?q=export", "/incidents", "/hypotheses/whole"))
    assert "leadline ledger verify" in visitor.get("/hypotheses/broken").text


def test_a_refused_form_says_why_and_keeps_what_was_typed(visitor):
    page = visitor.submit("/runs", back="/runs", goal="A long and careful goal", checks="{oops")
    assert ("A long and careful goal" in page, "JSON" in page.partition("Runs Runs Providers")[0]) == (True, True)
    assert "careful" not in visitor.read("/runs")


def test_a_hypothesis_whose_id_is_a_number_is_not_taken_for_an_incident(world, visitor):
    world.create("failing", **action(file("missing.txt")))
    world.audit()
    world.create("1")
    assert "Re-checked 1." in visitor.submit("/hypotheses/1/recheck")
    assert "Refuted 1, by an operator in the portal" in visitor.submit("/hypotheses/1/refute", reason="It was\nwrong")
    assert world.project("1")["conclusion"]["reason"] == "It was wrong"
    assert "Reopened 1" in visitor.submit("/hypotheses/1/reopen")


def test_secrets_and_direction_overrides_do_not_reach_a_page(world, portal, visitor):
    token = (world.home / "operator.token").read_text().strip()
    world.create(goal=f"Use {token} to \u202egnp.exe")
    for path in ("/hypotheses", "/hypotheses/h"):
        assert "Use [secret] to gnp.exe" in visitor.read(path)
    assert token not in portal.client("agent").get("/v1/hypotheses/h").text


def test_the_overview_warns_of_a_late_audit_and_of_alerts_that_wait(world, visitor):
    world.app.attach_gateway(None)
    world.create(**action(file("missing.txt")))
    world.audit()
    assert "on time" in visitor.read("/")
    world.wait(hours=3)
    assert all(words in visitor.read("/") for words in ("overdue", "Alerts have waited 3 h"))


def test_a_provider_is_chosen_and_its_key_is_never_shown(visitor, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "made-up-" + "k" * 20)
    page = visitor.submit("/providers", back="/providers", provider="groq", model="small")
    assert ("groq, small" in page, "GROQ_API_KEY set" in page, "made-up" in page) == (True, True, False)


@pytest.mark.parametrize(
    ("kpi", "heights", "target"),
    [
        ({"baseline": "1 s", "current": "500 ms", "target": "< 250 ms"}, [14, 80.7], 114),
        ({"baseline": "5", "current": "5", "target": "5"}, [64, 64], 64),
        ({"baseline": "900", "current": "1.2k", "target": None}, [114, 14], None),
        ({"baseline": "2 s", "current": "800 ms", "target": "faster"}, [14, 114], None),
        ({"baseline": "unknown", "current": "3", "target": "fewer"}, [64], None),
    ],
)
def test_a_kpi_is_drawn_in_the_unit_of_its_target(kpi, heights, target):
    line = charts.kpi_line(kpi, datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 1, 9, tzinfo=UTC))
    assert ([point.y for point in line.points], line.target and line.target_y) == (heights, target)


def test_a_kpis_last_point_stays_on_the_day_of_its_figure(world, visitor):
    world.create(kpis=[{"name": "Users", "baseline": "5", "current": "6"}])
    world.wait(days=3)
    world.update(kpis=[{"name": "Users", "current": "9"}])
    stated = f"9 on {world.now:%d %b}"
    world.wait(days=3)
    world.say("refute h no use")

    assert stated in visitor.read("/hypotheses/h")


@pytest.mark.parametrize("current", [None, "soon", "1e999"])
def test_a_kpi_without_a_usable_number_has_no_chart(current):
    now = datetime.now(UTC)
    assert charts.kpi_line({"baseline": None, "current": current, "target": "< 5"}, now, now) is None


@pytest.mark.parametrize(
    ("verdict", "detail", "said"),
    [
        ("verified", "measured 1500 ms, which is < 2000 ms", "measured, off target"),
        ("verified", "measured 0.15 s, which is < 2000 ms", "measured, on target"),
        ("contradicted", "expected < 100 ms; observed 150 ms", "measured, on target"),
        ("unverified", 'measured 2 s; add `expect`, such as "< 200", to make it a test', "measured, off target"),
        ("unverified", "nothing was measured: the command ended with exit code 1", "its check no longer measures"),
    ],
)
def test_a_kpi_is_on_target_only_by_its_own_target(verdict, detail, said):
    kpi = {"target": "< 200 ms", "series": [{"value": 1}], "check": {"verdict": verdict, "detail": detail}}

    assert charts.kpi_standing(kpi)[1] == said
