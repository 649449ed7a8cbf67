import json
import shutil

import pytest

from tests.support.context import FEATURES, fact, lines

FILE, FACTS = "src/session.py", f"{FEATURES}/auth/FACTS.jsonl"
SOURCE = """\
TTL = 1800
RETRIES = 3


def is_expired(age):
    # In seconds.
    return age > TTL


def connect(options):
    host = options.get('host_name', 'localhost')
    port = options.get('port_number', 80)
    if port < 0:
        raise ValueError('bad port')
    return host, port
"""
EVIDENCE = {"kind": "file", "value": FILE, "expect": "options.get('port_number', 80)"}
ROWS = [
    fact("SYMBOL", "Sessions | end after | half an hour", f"{FILE}#is_expired"),
    fact("COLONS", "Connecting | returns | a pair", f"{FILE}::connect"),
    fact("LINES", "A negative port | is | refused", f"{FILE}:13-14"),
    fact("NAMED", "RETRIES | is | 3", FILE),
    fact("KEY", "`host_name` | defaults to | the local machine", FILE),
    fact("PROVEN", "The port | defaults to | 80", FILE, evidence=EVIDENCE),
    fact("VAGUE", "The module | is | small", FILE),
]


@pytest.fixture
def repo(project):
    project.json("init", agents="none")
    project.commit({FILE: SOURCE, FACTS: lines(*ROWS)})
    return project


def doubted(project):
    return {message.split()[1] for level in ("warnings", "errors") for message in project.findings(level)}


def edit(project, old, new, file=FILE):
    assert old in project.read(file)
    project.write({file: project.read(file).replace(old, new)})


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("TTL = 1800", "# A\n# header.\nTTL = (\n    1800  # Seconds.\n)", ""),
        ("'", '"', ""),
        ("\n", "\r\n", ""),
        ("TTL = 1800", "\ufeffTTL = 1800", ""),
        ("    ", "\t", ""),
        ("TTL = 1800", "import os\n\nTTL = 1800", "VAGUE"),
        ("TTL = 1800", "TTL = 60", "SYMBOL VAGUE"),
        ("RETRIES = 3", "RETRIES = 3 * 2", "NAMED VAGUE"),
        ("'localhost'", "'db'", "COLONS KEY VAGUE"),
        ("    port = o", "    port = 81  # o", "COLONS KEY LINES PROVEN VAGUE"),
        ("port < 0", "port < -1", "COLONS KEY LINES PROVEN VAGUE"),
        ("    return host", "        return host", "COLONS KEY LINES PROVEN VAGUE"),
        ("def is_expired", "def has_expired", "SYMBOL VAGUE"),
    ],
)
def test_only_the_facts_that_depend_on_a_change_drift(repo, old, new, expected):
    edit(repo, old, new)
    assert doubted(repo) == set(expected.split())


def test_the_change_is_shown_with_secrets_masked(repo):
    token = "ghp_" + "a1B2" * 9
    edit(repo, "TTL = 1800", f"TTL = lookup('{token}')")
    diff = f"--- {FILE}\n@@ line 1, TTL\n-TTL = 1800\n+TTL = lookup('[secret]')"
    assert repo.json("validate")["warnings"][0]["diff"] == diff
    assert "\n    -TTL = 1800\n" in repo.run("validate").out
    assert repo.json("review")["facts"][0]["drift"]["diffs"] == {FILE: diff.split("\n")[1:]}
    assert "SYMBOL (drifted)" in repo.run("resume", task="sessions end").out
    assert not [
        file for file in repo.path.glob(".context-*/**/*") if file.is_file() and token.encode() in file.read_bytes()
    ]


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        {"tags": ["x"]},
        {"updated_at": "2026-12-01"},
        {"object": "a while"},
        {"id": "RENAMED"},
        {"src": [f"{FILE}#RETRIES"]},
        {"src": ["docs/context/INDEX.md"]},
        "move",
    ],
)
def test_no_edit_of_a_row_clears_its_drift(repo, change, is_committed):
    repo.commit({FILE: SOURCE.replace("1800", "60"), FACTS: lines(ROWS[0])})
    row = ROWS[0] | (change if isinstance(change, dict) else {})
    target = f"{FEATURES}/moved/FACTS.jsonl" if change == "move" else FACTS
    rewritten = {FACTS: "", target: "\n" + json.dumps(row, sort_keys=True, separators=(" ,", " : ")) + "\n"}
    (repo.commit if is_committed else repo.write)(rewritten)
    assert doubted(repo) == {row["id"]}
    repo.json("fact confirm", id=row["id"])
    assert doubted(repo) == set()
    repo.commit({})
    shutil.rmtree(repo.path / ".context-state")
    assert doubted(repo) == set()


def test_a_change_after_confirming_is_seen_although_both_are_committed_together(repo):
    repo.write({FILE: SOURCE.replace("1800", "60")})
    repo.json("fact confirm", id="SYMBOL,VAGUE")
    repo.commit({FILE: SOURCE.replace("1800", "5")})
    assert repo.json("validate")["warnings"][0]["diff"].endswith("-TTL = 60\n+TTL = 5")


@pytest.mark.parametrize(("ref", "key"), [(f"{FILE}#L13-L14", "src"), ("PORT", "src"), (FILE, "places")])
def test_confirming_writes_where_the_cited_lines_are_now(repo, ref, key):
    row = fact("NEW", "Ports | are | checked", ref) | ({"places": [f"{FILE}:13-14"]} if key == "places" else {})
    repo.commit({FACTS: lines(row), f"{FEATURES}/auth/IDMAP.md": f"- `PORT`: {FILE}:13-14\n"})
    repo.commit({FILE: "import os\n\n" + SOURCE.replace("bad port", "no")})
    repo.json("fact confirm", id="NEW")
    assert json.loads(repo.read(FACTS))[key] == [f"{FILE}#L15-L16"]
    edit(repo, "'localhost'", "'db'")
    assert doubted(repo) == set()
    edit(repo, "port < 0", "False")
    assert doubted(repo) == {"NEW"}


def test_cited_lines_are_followed_when_moved_but_a_twin_does_not_stand_in(repo):
    first, second = "def a():\n    return 1\n", "def b():\n    log()\n    return 1\n"
    repo.commit({"src/x.py": first + second, FACTS: lines(fact("X", "It | gives | one", "src/x.py:2"))})
    repo.write({"src/x.py": second + first})
    assert doubted(repo) == set()
    repo.write({"src/x.py": second + first.replace("1", "2")})
    assert doubted(repo) == {"X"}


def test_a_cited_section_or_comment_drifts_with_its_words(repo):
    rows = fact("DOC", "a | b | c", "README.md#limits"), fact("NOTE", "Age | is in | seconds", f"{FILE}#L6")
    repo.commit({"README.md": "# A\n\nHello.\n\n## Limits\n\nAt most five\ntries.\n", FACTS: lines(*rows)})
    repo.write({"README.md": "# A\n\nBye.\n\n## Limits\n\nAt most\nfive tries.\n", FILE: "\n" + SOURCE})
    assert doubted(repo) == set()
    edit(repo, "five", "six", "README.md")
    edit(repo, "In seconds", "In hours")
    assert doubted(repo) == {"DOC", "NOTE"}


@pytest.mark.parametrize(
    "said", ["is_expired | is tried | 3 times", "is_expired | checks | the age; calls are repeated"]
)
def test_a_fact_is_not_narrowed_away_from_its_number_or_a_second_clause(repo, said):
    repo.commit({FACTS: lines(fact("WIDE", said, FILE))})
    edit(repo, "RETRIES = 3", "RETRIES = 4")
    assert doubted(repo) == {"WIDE"}


def test_a_merge_and_a_windows_editor_confirm_nothing(repo):
    repo.git("switch", "-qc", "side")
    repo.commit({FACTS: "\ufeff" + repo.read(FACTS).replace("\n", "\r\n")})
    repo.git("switch", "-q", "main")
    repo.commit({FILE: SOURCE.replace("1800", "60")})
    repo.git("merge", "-q", "--no-edit", "side")
    assert doubted(repo) == {"SYMBOL", "VAGUE"}


def test_a_binary_file_drifts_without_a_diff(repo):
    repo.commit({"src/logo.png": "\0a", FACTS: lines(fact("LOGO", "a | b | c", "src/logo.png"))})
    repo.write({"src/logo.png": "\0b"})
    assert "binary" in repo.json("validate")["warnings"][0]["diff"]


def test_a_place_that_does_not_exist_is_refused(repo):
    said = {"route": "auth", "id": "N", "subject": "a", "predicate": "b", "object": "c"}
    assert "Did you mean is_expired?" in repo.error("fact draft", **said, src=f"{FILE}#is_expird")
    assert "15 lines" in repo.error("fact draft", **said, src=f"{FILE}:90")
    edit(repo, "def is_expired", "def other")
    assert "no such symbol" in repo.error("fact confirm", id="SYMBOL")


def test_a_confirmation_of_the_first_format_is_still_read(repo):
    shutil.rmtree(repo.path / ".git")
    old = {"schema_version": 1, "fact": "85f71321a0237967", "sources": {FILE: "fc62abaf3cfa7b77"}}
    repo.write({".context-state/checks/confirmations.jsonl": lines(old)})
    assert doubted(repo) == set()
    edit(repo, "1800", "60")
    assert doubted(repo) == {"SYMBOL"}
