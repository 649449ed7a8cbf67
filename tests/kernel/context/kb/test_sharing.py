import json
import shlex
import stat

import pytest

from leadline.kernel.context.kb.leak_screen import find_leaks, scrub
from leadline.plugin.app.experience_access import experience_of
from leadline.plugin.hosts.installed import open_app
from tests.support.cq import KEY, breaches, unit
from tests.support.experience import recovery, teach

LESSON = {
    "title": "Retry only idempotent calls",
    "problem": "A timeout hides a success.",
    "applies_when": "a POST times out",
    "recommendation": "Look before you resend.",
    "why": "Servers store each copy.",
    "avoid_when": "keys deduplicate",
    "tags": "HTTP,python",
}
PRIVATE = [
    "ann@corp.io", "https://example.com.evil.io/x", "sk-" + "abcdef", "src/billing/money.py", "/home/ann/x",
    "10.1.2.3", "db.prod.internal", "ａｎｎ＠corp.io", "pass\u200bword=" + "hunter22",
]  # fmt: skip


@pytest.fixture
def connected(shop, cq):
    shop.json("kb cq login", api_key=KEY, url=cq.url, domains="python")
    return shop


def test_nothing_is_shared_until_it_is_turned_on(shop):
    assert shop.json("kb sharing status") == {"shared_kb": {"contribution": "local_only"}}
    assert "preview-only" in shop.error("kb harvest") and "preview-only" in shop.error("kb propose lesson", **LESSON)
    assert "preview-only" in shop.error("kb contribute", dry_run=True)
    shop.json("kb sharing set preview-only")
    assert "outbox" in shop.json("kb propose lesson", **LESSON)
    assert len(shop.json("kb contribute", dry_run=True)["proposals"]) == 1
    assert "share-enabled" in shop.error("kb contribute")
    assert "share-enabled" in shop.error("kb search", source="cq", query="x")
    assert "kb harvest" in shop.run("finalize", summary="Done").out


def test_the_key_is_private_and_logging_out_stops_sharing(connected):
    assert stat.S_IMODE((connected.path / ".barry-cache/cq-credentials.json").stat().st_mode) == 0o600
    assert connected.json("kb cq status")["hasKey"] is True
    assert connected.json("kb cq logout") == {"removed": True, "contribution": "local_only"}
    assert connected.json("kb cq status")["hasKey"] is False


def test_settings_that_came_with_a_clone_are_ignored(shop, cq):
    config = {"shared_kb": {"contribution": "share_enabled", "cq": {"url": cq.url, "api_key_ref": "env:PATH"}}}
    shop.write({".barry-cache/config.json": json.dumps(config)})
    shop.git("add", "-f", ".barry-cache")
    assert "local-only" in shop.error("kb search", source="cq", query="x", domains="a")
    assert "came with the repository" in shop.error("kb sharing set share-enabled")
    assert cq.requests == []


def test_a_lesson_is_sent_once_in_the_makers_schema(connected, cq):
    for _ in "12":
        connected.json("kb propose lesson", **LESSON)
    [proposal] = connected.json("kb contribute", dry_run=True)["proposals"]
    assert breaches("propose", proposal) == [] and cq.requests == []
    assert [connected.json("kb contribute")["contributed"] for _ in "12"] == [1, 0]
    assert cq.stored == [proposal] and proposal["domains"] == ["http", "python"]
    assert "keys deduplicate" in proposal["insight"]["detail"]


@pytest.mark.parametrize("field", LESSON)
def test_every_field_is_screened_when_proposed_and_again_when_sent(connected, cq, field):
    assert f"{field} holds an email" in connected.error("kb propose lesson", **LESSON | {field: "ann@corp.io"})
    file = connected.json("kb propose lesson", **LESSON)["outbox"]
    lesson = json.loads(connected.read(file))
    connected.write({file: json.dumps(lesson | {field: [KEY] if isinstance(lesson[field], list) else KEY})})
    assert "secret" in connected.json("kb contribute", code=1)["results"][0]["error"]
    assert cq.posts == 0


@pytest.mark.parametrize("text", PRIVATE)
def test_private_things_are_found_and_scrubbed(text):
    assert list(find_leaks(f"see {text} there")) and not list(find_leaks(scrub(f"see {text} there")))


def test_ordinary_advice_passes_the_screen():
    assert not list(find_leaks("A risk-free task-runner, react@18.2.0, read/write, https://example.com/a on 127.0.0.1"))


def test_a_lesson_past_the_limits_of_cq_is_refused(connected):
    assert "500" in connected.error("kb propose lesson", **LESSON | {"title": "x" * 501})
    assert "16" in connected.error("kb propose lesson", **LESSON | {"tags": ",".join(f"t{n}" for n in range(17))})


def test_a_lesson_that_may_have_arrived_is_held_but_a_refused_one_is_retried(connected, cq):
    connected.json("kb propose lesson", **LESSON)
    cq.fault = 429
    assert connected.json("kb contribute", code=1)["results"][0]["status"] == 429
    cq.fault = "hang up"
    connected.json("kb contribute", code=1)
    cq.fault = None
    connected.json("kb propose lesson", **LESSON)
    assert "--resend" in connected.json("kb contribute", code=1)["results"][0]["error"]
    assert cq.posts == 2
    assert connected.json("kb contribute", resend=True)["contributed"] == 1


def test_search_matches_here_and_sends_only_domains(connected, cq, monkeypatch):
    flagged = {"flags": [{"reason": "stale"}]}
    cq.pages = [
        [unit(1, "Retrying timeouts", **flagged), unit(2, "Pinning")],
        [unit(3, "Retry on timeout", evidence={"confidence": 0.7})],
    ]
    found = connected.json("kb search", source="cq", query="retries timeout")["results"]
    assert [(each["status"], each["confidence"]) for each in found] == [("trusted", "high"), ("challenged", "medium")]
    assert "timeout" not in str(cq.requests)


def test_a_harvested_command_is_scrubbed_and_safe_to_paste(connected):
    connected.json("failure record", summary="$(boom) `x` it's in src/a.py", expected="e", actual="a", files="a.py")
    connected.json("finalize", summary="Fix a typo")
    failure, success = connected.json("kb harvest")["candidates"]
    assert (failure["gate"]["recommended"], success["gate"]["recommended"]) == (True, False)
    lesson = connected.json(*shlex.split(failure["proposeCommand"])[2:], dry_run=True)["lesson"]
    assert (lesson["kind"], lesson["tags"]) == ("anti_pattern", ["python"])
    assert lesson["title"] == "$(boom) `x` it's in [a path in the project]"


def test_decisions_and_the_bodys_verified_lessons_are_harvested(connected):
    assert {each["source"]["id"] for each in connected.json("kb harvest", source="context")["candidates"]} == {
        "B1",
        "ADR-0001",
    }
    assert connected.json("kb harvest", source="body")["candidates"] == []
    teach(experience_of(open_app()), recovery())
    [candidate] = connected.json("kb harvest", source="body")["candidates"]
    assert "pip install sphinx" in candidate["draft"]["recommendation"]
