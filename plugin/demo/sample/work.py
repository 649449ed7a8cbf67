"""Records the hypotheses and evidence of the sample's two agents, day by day."""

import json
import random

from leadline.bridges.base.document import Json
from leadline.plugin.demo.sample.stage import ANALYST, BUILDER, DAYS, SampleHome
from leadline.plugin.operations import agent_tool

_P95 = {"name": "p95 checkout time", "baseline": "412 ms", "target": "< 250 ms"}
_BELIEFS: list[tuple[str, str, str, str, str, str, Json]] = [
    (BUILDER, "faster-checkout", "Checkout answers in under 250 ms", "Caching prices brings p95 under 250 ms",
     "p95 is still over 250 ms with the cache on", "Cache the tax lookup",
     {"tasks": ["shop-12", "shop-14"],
      "kpis": [_P95 | {"check": {"value": "cat bench/p95.txt", "expect": "< 250 ms"}}],
      "acceptance": [{"kind": "metric", "value": "cat bench/p95.txt", "expect": "< 250 ms"},
                     {"kind": "file", "value": "docs/caching.md", "expect": "invalidation"}]}),
    (BUILDER, "login-limit", "Stop password guessing", "Five tries a minute stops guessing without locking people out",
     "A script gets more than 5 tries a minute", "Count tries by account too", {"tasks": ["shop-15"]}),
    (BUILDER, "cart-totals", "Totals add up to the cent", "Rounding once, at the end, removes the 1-cent errors",
     "Any of 1,000 sample carts is off by a cent", "Check the sample carts",
     {"acceptance": [{"kind": "file", "value": "checks/carts.txt", "expect": "0 mismatches"}]}),
    (BUILDER, "image-formats", "Product pages load faster", "AVIF makes product images 40% smaller than WebP",
     "The saving on the catalogue is under 40%", "Convert the catalogue", {"tasks": ["shop-17"]}),
    (ANALYST, "order-export", "Finance gets a daily export", "A nightly job can write all orders by 06:00",
     "Any day's export is missing at 06:00", "Write tomorrow's export", {}),
    (ANALYST, "churn-report", "Explain why subscribers leave", "Late deliveries explain over 30% of cancellations",
     "Under 30% of those who cancel had a late delivery", "Join deliveries to cancellations",
     {"kpis": [{"name": "Cancellations explained", "baseline": "8%", "current": "21%", "target": "> 30%"}]}),
    (ANALYST, "supplier-prices", "Know when a supplier raises prices", "A weekly diff catches every rise within 7 days",
     "A rise goes unseen for more than 7 days", "Collect this week's price lists", {}),
]  # fmt: skip
_CHANGES = {
    "faster-checkout": (
        "shop/pricing.py",
        ["Cache prices", "Batch the stock query", "Reuse connections", "Drop a join"],
    ),
    "login-limit": ("shop/login.py", ["Count tries by address", "Add a back-off", "Log refused sign-ins"]),
}
_TASKS = [
    ("shop-12", "Cache the price list", "in_progress"),
    ("shop-14", "Invalidate the cache when a price changes", "open"),
    ("shop-15", "Count sign-in tries by account", "open"),
    ("shop-17", "Serve AVIF to browsers that accept it", "open"),
]


def begin(stage: SampleHome) -> None:
    stage.write(BUILDER, "bench/p95.txt", "412 ms\n")
    for agent, name, goal, belief, falsifier, next_action, more in _BELIEFS:
        data = {"goal": goal, "hypothesis": belief, "falsifier": falsifier, "nextAction": next_action, "phase": "build"}
        data |= {"test": "Measure it on staging data", "reviewBy": "in 35 days", "outcome": goal}
        log = [{"action": "Wrote down the plan", "result": "agreed"}]
        agent_tool.create(stage.call(agent, name, data | more | {"limitations": ["Staging data only"], "log": log}))


def one_day(stage: SampleHome, day: int) -> None:
    dice = random.Random(day)
    stage.write(BUILDER, "bench/p95.txt", f"{round(228 + 190 * 0.9**day) + dice.randint(-9, 9)} ms\n")
    for name, (file, changes) in _CHANGES.items():
        for _ in range(dice.choice((0, 1, 1, 2)) if day < DAYS - 1 else 1):
            change = dice.choice(changes)
            evidence = stage.write(BUILDER, file, f'"""{change}."""\n\nREVISION = {dice.randrange(10**6)}\n')
            # Commits are slow to make, so only the last days have them.
            stage.report(BUILDER, name, change, stage.commit(change) | {"touches": [file]} if day > 25 else evidence)
    export = f"exports/orders-{stage.now():%m%d}.csv"
    if day % 7 == 4:
        stage.report(ANALYST, "order-export", "Wrote the day's orders", {"kind": "file", "value": export})
        stage.app.audit()
    stage.report(ANALYST, "order-export", "Wrote the day's orders", stage.write(ANALYST, export, f"orders\n{day}\n"))
    if day % 3 == 0 or day == DAYS - 2:
        notes = stage.write(ANALYST, "churn/cohorts.md", f"# Cohorts\n\n{day + 1} of 40 read.\n")
        stage.report(ANALYST, "churn-report", f"Read cohort {day + 1}", notes)
    if day in (2, 9, 16):
        prices = stage.write(ANALYST, "suppliers/prices.csv", f"week,rises\n{day // 7},{day % 4}\n")
        stage.report(ANALYST, "supplier-prices", "Compared the price lists", prices)
    _milestone(stage, day)


def _milestone(stage: SampleHome, day: int) -> None:
    if day == 1:
        stage.report(BUILDER, "cart-totals", "Round once, at the end", stage.commit("Round once", "shop/cart.py"))
        stage.write(BUILDER, "checks/carts.txt", "1000 carts, 0 mismatches\n")
        agent_tool.conclude(stage.call(BUILDER, "cart-totals", {"as": "confirmed", "reason": "No sample cart is off"}))
    elif day == 2:
        refuted = {"as": "refuted", "reason": "The saving was only 12%"}
        agent_tool.conclude(stage.call(BUILDER, "image-formats", refuted))
    elif day in (8, 19):
        unmade = stage.commit(f"Note open questions of day {day}", "NOTES.py") | {"touches": ["shop/lockout.py"]}
        stage.report(BUILDER, "login-limit", "The lock-out is in", unmade)
        stage.app.audit()
        agent_tool.retract(stage.call(BUILDER, "login-limit", {"evidence": unmade["value"], "reason": "Wrong commit"}))


def today(stage: SampleHome) -> None:
    """Leaves the operator something to do: evidence that failed, requests, and tasks."""
    claimed = stage.write(ANALYST, "churn/summary.md", "# Why subscribers leave\n\nTODO\n") | {"expect": "Findings"}
    stage.report(ANALYST, "churn-report", "The summary with the findings is written", claimed)
    looser = {"falsifier": "Under 20% of those who cancel had a late delivery"}
    agent_tool.update(stage.call(ANALYST, "churn-report", looser))
    fewer = {"acceptance": [{"kind": "metric", "value": "cat bench/p95.txt", "expect": "< 250 ms"}]}
    agent_tool.update(stage.call(BUILDER, "faster-checkout", fewer))
    rows = ({"id": name, "title": title, "status": status, "priority": 2} for name, title, status in _TASKS)
    stage.write(BUILDER, ".beads/issues.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
