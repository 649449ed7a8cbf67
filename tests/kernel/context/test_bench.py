from tests.support.context import lines

TASKS = "docs/context/benchmarks/tasks.jsonl"


def test_a_task_that_misses_its_fact_is_a_regression_and_a_bad_row_stops_the_run(shop):
    hit = {"id": "hit", "task": "session expiry", "expect_packs": ["auth"], "expect_facts": ["A1"]}
    shop.write({TASKS: lines(hit, hit | {"id": "half", "expect_facts": ["A1", "B2"]}) + "{oops\n"})
    assert f"{TASKS}:3" in shop.error("bench run")
    result = shop.json("bench run", allow_invalid=True)
    assert (result["recall_regressions"], result["mean_fact_recall"], result["mean_pack_recall"]) == (["half"], 0.75, 1)
    assert shop.json("bench run", allow_invalid=True, budget=10)["mean_fact_recall"] == 0


def test_seeding_skips_known_tasks_and_continues_the_numbers(shop):
    shop.write({TASKS: lines({"id": "SEED-007", "task": "fix  LOGIN", "expect_packs": ["auth"]})})
    for summary, file in (("Fix login", "src/auth/login.py"), ("Cents", "src/billing/money.py"), ("Other", "x.py")):
        shop.json("finalize", summary=summary, files=file)
    assert shop.json("bench seed")["candidates"] == [{"id": "SEED-008", "task": "Cents", "expect_packs": ["billing"]}]
