"""Writes the sample's context: packs, decisions, handoffs, a failure, and a fact whose source then changes."""

from leadline.kernel.context.authoring import entries
from leadline.kernel.context.formats import state
from leadline.kernel.context.tree import ContextTree
from leadline.plugin.demo.sample.stage import BUILDER, SampleHome

_PACKS = {
    "checkout": ("Checkout", "From the cart to a paid order: prices, tax and rounding."),
    "sign-in": ("Sign-in", "Passwords, sessions and the limit on tries."),
}
_FACTS = {
    3: ("checkout", "PAY-1", "decision", "Money", "is stored as", "whole cents", "ADR-0001", "shop/cart.py"),
    4: ("checkout", "PAY-2", "implemented", "The cart total", "is rounded", "once, after tax", "shop/cart.py"),
    11: ("checkout", "PAY-3", "decision", "The price list", "is cached for", "60 seconds", "ADR-0002"),
    14: ("checkout", "PAY-4", "risk", "A changed price", "can be stale in", "an open cart", "shop/pricing.py"),
    15: ("sign-in", "AUTH-1", "constraint", "Sign-in", "allows", "five tries a minute", "shop/limits.py#STEP"),
}
_DECISIONS = {
    3: (
        "Store money as whole cents",
        "Floats put 1 cart in 300 off by a cent.",
        "Every amount is an integer of cents.",
    ),
    11: ("Cache the price list", "Reading prices took half of each checkout.", "Each process keeps them for 60 s."),
}


def one_day(stage: SampleHome, day: int) -> None:
    tree = ContextTree(stage.folders[BUILDER], stage.now)
    if day == 2:
        for slug, (title, summary) in _PACKS.items():
            entries.new_feature(tree, slug, title, summary)
        stage.commit("Add the limits", "shop/limits.py")
    if day in _DECISIONS:
        title, why, decision = _DECISIONS[day]
        adr = entries.new_adr(tree, title)
        tree.write(adr.path, adr.content.replace(adr.body, f"## Context\n\n{why}\n\n## Decision\n\n{decision}"))
    if day in _FACTS:
        route, name, kind, subject, predicate, thing, *sources = _FACTS[day]
        fact = {"id": name, "kind": kind, "subject": subject, "predicate": predicate, "object": thing, "src": sources}
        entries.draft_fact(tree, route, fact, write=True)
        stage.commit(f"Record {name}")
    if day == 12:
        state.record_handoff(tree, "Prices are cached; invalidation is next", "partial", files=["shop/pricing.py"])
    elif day == 25:
        seen = "A sixth try was refused", "Tries from a second address went through"
        state.record_failure(tree, "The sign-in limit can be dodged", *seen, challenges=["AUTH-1"])
