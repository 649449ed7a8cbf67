import json

import pytest

from tests.support.context import FEATURES, SHOP, adr, fact, lines

FACTS, ADR = f"{FEATURES}/auth/FACTS.jsonl", "docs/context/adrs/ADR-0002-x.md"
TASKS, SPACES = "docs/context/benchmarks/tasks.jsonl", "docs/context/workspaces.json"
GOOD, TASK = fact("G", "a | b | c"), {"id": "t", "task": "t", "expect_packs": ["auth"]}


def spaces(*changes, **top):
    entries = [{"slug": "a", "title": "A", "paths": ["src/**"], "routes": ["auth"]} | change for change in changes]
    return json.dumps({"version": 1, "workspaces": entries} | top)


ERRORS = [
    ("docs/context/LOG.md", None, "missing"),
    (ADR, "# no frontmatter", "should start"),
    (ADR, "---\nid: ADR-0002\n", "not closed"),
    (ADR, adr("0002", "t", "d").replace("tags: [a, b]", "- a"), "malformed"),
    (ADR, adr("0003", "t", "d"), "file name"),
    (ADR, adr("0002", "", "d"), "title"),
    (ADR, adr("0002", "t", "d", "proposed"), "status"),
    (ADR, adr("0002", "t", "d").replace("2026-01-02", "2026-13-02"), "date"),
    (FACTS, "[1]", "object"),
    (FACTS, "[" * 100_000, "nested"),
    (FACTS, lines(GOOD | {"x": float("nan")}), "NaN"),
    (FACTS, lines(GOOD, GOOD), "duplicate"),
    (FACTS, lines(GOOD | {"src": ["NOPE"]}), "unknown source ID"),
    *(
        (FACTS, lines(GOOD | {key: value}), key)
        for key, value in {
            "subject": " ", "src": [], "status": "new", "kind": [], "updated_at": "5 May", "confidence": None,
            "tags": "a", "supersedes": 3,
        }.items()
    ),
    (f"{FEATURES}/x/IDMAP.md", "- `A` src/app.py", "IDMAP"),
    (f"{FEATURES}/auth/KG.adj", "two words", "KG"),
    (SPACES, "{", "JSON"),
    (SPACES, "[]", "object"),
    (SPACES, spaces(version=2), "version"),
    (SPACES, spaces(selection={"mode": "x"}), "mode"),
    (SPACES, spaces({"slug": "A_b"}), "slug"),
    (SPACES, spaces({}, {}), "duplicate"),
    (SPACES, spaces({"title": ""}), "title"),
    (SPACES, spaces({"aliases": ["x", "X"]}), "alias"),
    (SPACES, spaces({"routes": ["x"]}), "unknown route"),
    (SPACES, spaces({"depends_on": ["x"]}), "unknown dependency"),
    (SPACES, spaces({"depends_on": ["a"]}), "itself"),
    (TASKS, lines(TASK, TASK), "duplicate"),
    (TASKS, lines(TASK | {"budget": 0}), "budget"),
]  # fmt: skip


@pytest.mark.parametrize(("file", "text", "says"), ERRORS, ids=[f"{n}-{row[2]}" for n, row in enumerate(ERRORS)])
def test_each_broken_rule_is_one_error(shop, file, text, says):
    shop.write({file: text})
    [error] = shop.json("validate", code=1)["errors"]
    assert error["file"] == file and says in error["message"]


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({f"{FEATURES}/x/README.md": "# X"}, "no FACTS.jsonl"),
        ({FACTS: lines(GOOD | {"src": ["ADR-0009"]})}, "no valid ADR"),
        ({FACTS: lines(GOOD | {"src": ["../x.py"]})}, "outside"),
        ({"src/auth/session.py": None}, "missing source file: src/auth/session.py"),
        ({FACTS: lines(GOOD | {"kind": "risk", "updated_at": "2020-01-01"})}, "stale risk"),
        ({SPACES: spaces({"paths": ["lib/*/x"]})}, "matches nothing"),
    ],
)
def test_a_warning_fails_only_a_strict_run(shop, files, says):
    shop.write(files)
    [warning] = shop.json("doctor")["warnings"]
    assert says in warning["message"]
    assert shop.json("validate", strict=True, code=1)["ok"] is True


def test_urls_line_numbers_retired_facts_and_twin_adrs_are_not_faults(shop):
    shop.add(
        "x",
        GOOD | {"src": ["https://example.com/a", "src/app.py#L1"]},
        fact("O", "a|b|c", "a/gone", status="deprecated"),
    )
    shop.write({"docs/context/adrs/ADR-0001-twin.md": adr("0001", "Twin", "d")})
    assert shop.json("validate", strict=True)["warnings"] == []


def test_loose_ends_are_notes_that_fail_nothing(shop):
    shop.add("x", fact("A1", "a | b | c", supersedes="GONE"))
    shop.write({SPACES: spaces({"depends_on": ["b"]}, {"slug": "b", "depends_on": ["a"]})})
    shop.write({TASKS: lines(TASK | {"expect_facts": ["Z"]}), f"{FEATURES}/x/IDMAP.md": "- `U`: a/b.py"})
    notes = " ".join(note["message"] for note in shop.json("validate", strict=True)["notes"])
    assert all(part in notes for part in ("shares its ID", "supersedes GONE", "cycle", "expect_facts", "a/b.py"))


def test_one_bad_row_is_reported_with_its_line_and_breaks_nothing(shop):
    shop.write({FACTS: "\n{oops\n" + SHOP[FACTS]})
    assert shop.json("validate", code=1)["errors"][0]["line"] == 2
    text = shop.run("resume", task="inactivity").out
    assert "A1" in text and f"{FACTS}:2: invalid JSON" in text
    for command, flags in {"search": {"query": "x"}, "load": {"route": "auth"}, "review": {}, "changelog": {}}.items():
        assert shop.json(command, **flags)["warnings"][0]["line"] == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_like_clean_ones(shop, encoding):
    clean = shop.json("load", route="billing", expand="all")
    for name, text in SHOP.items():
        (shop.path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert shop.json("load", route="billing", expand="all") == clean
    assert shop.json("validate", strict=True)["ok"]
