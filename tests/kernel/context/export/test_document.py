from leadline.kernel.context.export.contents import export_context
from leadline.kernel.context.tree import ContextTree
from tests.support.context import fact


def test_the_graph_keeps_equal_ids_apart_and_has_no_loose_edges(shop):
    shop.add("other", fact("A1", "a | b | c", supersedes="B2"))
    shop.json("failure record", summary="s", expected="e", actual="a", challenges="B1", files="x.py")
    document = shop.json("review")
    assert (
        " ".join(document) == "generated_at repo summary nodes edges facts tree timeline timelineView search warnings"
    )
    nodes = {node["id"] for node in document["nodes"]}
    assert {"fact:auth/A1", "fact:other/A1", "source:src/auth/login.py"} <= nodes
    edges = {(edge["source"], edge["kind"], edge["target"]) for edge in document["edges"]}
    assert {
        ("fact:other/A1", "supersedes", "fact:billing/B2"),
        ("fact:billing/B1", "cites", "adr:ADR-0001-money"),
    } <= edges
    assert {end for source, _, target in edges for end in (source, target)} <= nodes


def test_records_join_a_pack_by_their_files_or_else_their_words(shop):
    shop.json("finalize", summary="Tidied", files="src/billing/money.py")
    shop.json("finalize", summary="Session tokens last longer")
    shop.json("finalize", summary="Baked bread")
    assert [e.routes for e in export_context(ContextTree(shop.path)).timeline if e.kind == "handoff"] == [
        ["billing"],
        ["auth"],
        [],
    ]


def test_facts_that_need_attention_are_named(shop):
    shop.commit({})
    shop.commit({"src/auth/session.py": "changed", "src/billing/refunds.py": None})
    assert [each.fact.id for each in export_context(ContextTree(shop.path)).facts if each.needs_attention] == [
        "A1",
        "B2",
    ]


def test_a_handoff_joins_no_pack_by_the_kernels_suffix_or_a_few_stray_words(shop):
    shop.add("runs", fact("R1", "A run | is verified on | a commit made in a worktree"))
    shop.json("finalize", summary="Bake bread (run run-12, verified on commit 0123456789ab, made in a worktree)")
    shop.json(
        "finalize", summary="Paint the garden fence, mend the gate, pay the invoice and ask the neighbour for a refund"
    )
    assert [e.routes for e in export_context(ContextTree(shop.path)).timeline if e.kind == "handoff"] == [[], []]
