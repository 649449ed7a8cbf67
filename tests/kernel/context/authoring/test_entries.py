import json
import re

import pytest
from jsonschema import validate

from tests.support.context import FEATURES, fact

DRAFT = {"route": "auth", "subject": "Keys", "predicate": "rotate with", "object": "--rewrite", "src": "SESSION"}


def test_a_repository_that_was_initialised_and_filled_passes_strict_validation(project):
    project.write({"src/app.py": "up = True\n"})
    project.json("init")
    project.json("feature new", slug="core-2", title="Core", summary="The core.")
    decision = project.json("adr new", title='"Quoted": a, b\nstatus: x', tags="a,b")
    evidence = '{"kind": "file", "value": "src/app.py", "expect": "up"}'
    flags = DRAFT | {"route": "core-2", "src": f"src/app.py,{decision['id']}", "evidence": evidence}
    row = project.json("fact draft", prefix="CORE", write=True, **flags)["fact"]
    project.json("fact confirm", id=row["id"])
    for summary in ("Rotate keys", "Rotate keys sooner"):
        project.json("finalize", summary=summary, files="src/app.py")
        assert project.json("bench seed", write=True)["written"] == 1
    project.json("failure record", summary="s", expected="e", actual="a")
    project.commit({})
    assert project.json("validate", strict=True) | {"evidence": []} == {
        "ok": True, "errors": [], "warnings": [], "notes": [], "evidence": []
    }  # fmt: skip
    assert project.json("adr list")["adrs"][0]["title"] == '"Quoted": a, b status: x'
    files = {
        "fact": f"{FEATURES}/core-2/FACTS.jsonl",
        "work-state": ".context-state/handoffs/handoffs.jsonl",
        "failure": ".context-state/failures/failures.jsonl",
    }
    for name, file in files.items():
        schema = json.loads(project.read(f"docs/context/schema/{name}.schema.json"))
        validate(json.loads(project.read(file).splitlines()[0]), schema)
    assert "context-" not in project.git("ls-files", ".context-*")


def test_a_draft_has_barrys_keys_in_order_and_is_written_only_when_asked(shop):
    file = f"{FEATURES}/auth/FACTS.jsonl"
    shop.write({file: (before := shop.read(file).rstrip("\n"))})
    row = shop.json("fact draft", prefix="KEY", tags="a", **DRAFT)["fact"]
    assert " ".join(row) == "id subject predicate object src status kind updated_at confidence tags"
    assert re.fullmatch(r"KEY-\d{8}T\d{6}Z-[0-9a-f]{4}", row["id"]) and shop.read(file) == before
    row = shop.json("fact draft", id="K1", write=True, **DRAFT)["fact"]
    assert shop.read(file) == f"{before}\n{json.dumps(row, separators=(',', ':'))}\n"


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ({"id": "A1"}, "already used"),
        ({"id": "K", "route": "nope"}, "no pack"),
        ({"id": "K", "src": "NOPE"}, "Unknown source ID"),
        ({"id": "K", "src": ","}, "src"),
        ({"id": "K", "kind": "rumour"}, "--kind"),
        ({"id": "K", "object": "ghp_" + "a1" * 15}, "secret"),
        ({"prefix": "key"}, "--prefix"),
        ({}, "either"),
    ],
)
def test_a_bad_draft_is_refused(shop, flags, says):
    assert says in shop.error("fact draft", write=True, **DRAFT | flags)


def test_a_new_pack_never_replaces_one_or_leaves_its_folder(shop):
    assert "exists" in shop.error("feature new", slug="auth", title="t", summary="s")
    assert "--slug" in shop.error("feature new", slug="../x", title="t", summary="s")
    assert shop.json("feature new", slug="x", title="t", summary="s", dry_run=True)["created"] is False
    assert not (shop.path / FEATURES / "x").exists()


def test_an_adr_follows_the_highest_number_even_of_a_broken_file(shop):
    shop.write({"docs/context/adrs/ADR-0041-broken.md": "no frontmatter"})
    assert shop.json("adr new", title="Решение")["path"] == "docs/context/adrs/ADR-0042-decision.md"


def test_the_changelog_lists_active_implemented_facts_by_day(shop):
    assert shop.run("changelog").out == (
        "# Changelog\n\n## 2026-01-06\n\n### Billing\n- parseInvoiceNumber rejects gaps in the db sequence\n\n\n"
        "## 2026-01-05\n\n### Authentication\n- Session tokens expire after 30 minutes of inactivity\n"
        "- The login form locks the account after five failed attempts\n\n"
        "### Billing\n- Refunds cannot exceed the captured charge\n"
    )
    assert shop.run("changelog", since="2027-01-01").out == "# Changelog\n\nNo changes found.\n"


def test_an_existing_changelog_is_replaced_only_on_request_and_never_repeats(shop):
    assert shop.json("changelog", write=True)["mode"] == "created"
    assert "--rewrite" in shop.error("changelog", write=True)
    assert "excludes" in shop.error("changelog", write=True, rewrite=True)
    assert "outside" in shop.error("changelog", write=True, file="../x.md")
    shop.add("auth", fact("N", "New | is | here", updated_at="2026-01-07"))
    assert [shop.json("changelog", write=True, since="2026-01-06")["written"] for _ in "12"] == [True, False]
    assert [shop.read("CHANGELOG.md").count(part) for part in ("New is here", "gaps", "# Changelog")] == [1, 1, 1]
    assert shop.json("changelog", rewrite=True)["mode"] == "rewritten"
