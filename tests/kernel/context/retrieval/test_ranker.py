import pytest

from tests.support.context import FEATURES, adr, fact


@pytest.mark.parametrize(
    ("task", "best"),
    [
        ("my sessions keep expiring", "A1"),
        ("which password hashing do we use?", "A2"),
        ("too many attempts to sign in", "A3"),
        ("parse the invoice number", "B3"),
        ("db", "B3"),
        ("reimburse more than was paid", "B2"),
        ("sesion inactivity", "A1"),
        ("rounding with floats", "B1"),
        ("what is B2 about", "B2"),
        ("tidy src/auth/session.py", "A1"),
    ],
)
def test_the_fact_that_a_task_means_comes_first(shop, task, best):
    assert shop.shown(task)[0] == best


@pytest.mark.parametrize("task", ["bake sourdough bread", "walk the dog for 30 minutes", "and the of", "!?", "спасибо"])
def test_an_unrelated_task_loads_nothing(shop, task):
    assert shop.json("route", task=task)["routes"] == []
    assert "context_preview" not in shop.json("resume", task=task)
    assert shop.run("resume", task=task).out == "No repository context matches this task.\n"


def test_other_scripts_are_found(shop):
    shop.add("ops", fact("RU", "Резервные копии | создаются | каждую ночь"), fact("ZH", "缓存 | 失效于 | 五分钟后"))
    assert shop.shown("как восстановить резервную копию") == ["RU"]
    assert shop.shown("缓存什么时候失效") == ["ZH"]


def test_a_big_pack_does_not_win_by_size(shop):
    shop.add("big", *(fact(f"N{n}", f"Widget {n} | mentions | a charge and gadget{n}") for n in range(200)))
    assert shop.json("route", task="refund exceeds the charge")["routes"][0]["slug"] == "billing"


@pytest.mark.parametrize("path", ["src/auth/session.py", "./src\\auth\\session.py", "{root}/src/auth/session.py"])
def test_paths_route_through_the_id_map(shop, path):
    assert shop.shown("tidy this", paths=path.format(root=shop.path)) == ["A1"]


def test_a_folder_routes_to_the_facts_below_it(shop):
    assert set(shop.shown("tidy this", paths="src/billing/")) == {"B1", "B2", "B3"}


def test_retired_facts_and_adrs_never_score_but_can_be_expanded(shop):
    shop.write({"docs/context/adrs/ADR-0002-old.md": adr("0002", "Use md5", "It is quick.", "superseded")})
    assert shop.json("search", query="md5")["results"] == []
    [old] = shop.json("resume", task="bread", expand="A0")["context_preview"]["facts"]
    assert (old["object"], old["marks"]) == ("md5", ["superseded"])


def test_search_finds_facts_packs_and_adrs_with_their_sources(shop):
    found = {r["type"]: (r["route"], r["source"]) for r in shop.json("search", query="refunds floats")["results"][::-1]}
    assert found == {
        "fact": ("billing", f"{FEATURES}/billing/FACTS.jsonl#B2"),
        "feature": ("billing", f"{FEATURES}/billing"),
        "adr": ("adrs", "docs/context/adrs/ADR-0001-money.md"),
    }
