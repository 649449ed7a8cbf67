import json
import shutil

import pytest

from tests.support.context import FEATURES, fact, lines

FILE, FACTS = "src/pay.py", f"{FEATURES}/pay/FACTS.jsonl"
SOURCE = """\
LIMIT = 50
OTHER = 1


def pay(n):
    # Amounts are
    # in cents.
    if n > LIMIT:
        raise ValueError('too much')
    return n
"""
ROWS = [
    fact("SYMBOL", "Payments | are | capped", f"{FILE}#LIMIT"),
    fact("LINES", "Large payments | are | refused", f"{FILE}:8-9"),
    fact("NAMED", "LIMIT | is | 50", FILE),
    fact("NOTE", "Amounts | are in | cents", f"{FILE}:6-7"),
]
ALL = "SYMBOL,LINES,NAMED,NOTE"


@pytest.fixture
def repo(project):
    project.json("init", agents="none")
    project.commit({FILE: SOURCE, FACTS: lines(*ROWS)})
    return project


def clone_of(repo, depth=99):
    repo.git("clone", "-q", "--depth", str(depth), f"file://{repo.path}", repo.path.with_name("clone"))
    return repo.at(repo.path.with_name("clone"))


def drifted(project):
    return {message.split()[1] for message in project.findings()}


@pytest.mark.parametrize("depth", [99, 1])
@pytest.mark.parametrize("how", ["squash", "rebase", "together"])
def test_rewriting_history_confirms_nothing(repo, how, depth):
    repo.git("switch", "-qc", "side")
    repo.json("fact confirm", id=ALL)
    if how != "together":
        repo.commit({})
        repo.git("switch", "-q", "main")
    repo.commit({FILE: SOURCE.replace("50", "50 * 2")})
    if how == "squash":
        repo.git("merge", "-q", "--squash", "side")
        repo.commit({})
    elif how == "rebase":
        repo.git("rebase", "-q", "main", "side")
    clone = clone_of(repo, depth)
    assert drifted(clone) == {"SYMBOL", "LINES", "NAMED"}
    assert ("+LIMIT = 50 * 2" in clone.run("validate").out) == (depth > 1)
    clone.json("fact confirm", id=ALL)
    assert drifted(clone) == set()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("LIMIT = 50", "# A\n# header.\nLIMIT: int = 5_0", ""),
        ("OTHER = 1", "OTHER = 2\nMORE = 3", ""),
        (":\n        raise", ": raise", ""),
        ("are\n    # in", "are in", ""),
        ("cents", "euros", "NOTE"),
        ("n > LIMIT", "n >= LIMIT", "LINES NAMED"),
        ("    return n", "        return n", "LINES NAMED"),
    ],
)
def test_the_row_alone_tells_a_change_from_a_move(repo, old, new, expected):
    repo.json("fact confirm", id=ALL)
    for folder in (".git", ".context-state"):
        shutil.rmtree(repo.path / folder)
    repo.write({FILE: SOURCE.replace(old, new)})
    assert drifted(repo) == set(expected.split())


def test_confirming_in_a_shallow_clone_follows_moved_lines(repo):
    repo.json("fact confirm", id=ALL)
    repo.commit({FILE: "\n\n" + SOURCE})
    clone = clone_of(repo, 1)
    clone.json("fact confirm", id="LINES")
    assert f"{FILE}#L10-L11" in clone.read(FACTS)


@pytest.mark.parametrize("change", [{"confirmed_at": "2030-01-01"}, {"id": "B", "object": "x"}, {"watched": [1]}])
def test_typing_into_the_row_confirms_nothing(repo, change):
    repo.json("fact confirm", id="SYMBOL")
    repo.commit({FILE: SOURCE.replace("50", "5")})
    repo.commit({FACTS: lines(json.loads(repo.read(FACTS).splitlines()[0]) | change)})
    assert drifted(repo) == drifted(clone_of(repo)) == {change.get("id", "SYMBOL")}


def test_a_shallow_clone_names_the_facts_that_it_cannot_check(repo):
    repo.json("fact confirm", id="SYMBOL,NOTE")
    repo.commit({})
    [warning] = clone_of(repo, 1).json("validate", strict=True, code=1)["warnings"]
    assert "shallow, so 2 facts cannot be checked for drift (LINES, NAMED)" in warning["message"]


def test_a_new_fact_is_sealed_but_not_with_the_hash_of_an_ignored_file(repo):
    repo.write({".gitignore": "local.py\n", "src/local.py": "PIN = 1234\n"})
    said = {"route": "pay", "id": "N", "subject": "a", "predicate": "b", "object": "c"}
    assert [*repo.json("fact draft", **said, src=f"src/local.py,{FILE}", write=True)["fact"]["watched"]] == [FILE]
