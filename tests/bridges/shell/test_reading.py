import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.bridges.shell import UnreadableError, is_allowed, program_of, simple_commands
from leadline.bridges.shell.rehearsal import rehearse
from leadline.bridges.shell.simple_commands import decides_exit_code, working_commands

ALLOW = ["pytest", "git status", "npm test", "make a && make b > log"]


@pytest.mark.parametrize(
    "command",
    ["pytest", "pytest -q -k 'a or b' tests/*.py", "git status && npm  test 2>&1", "make a && make b > log"],
)
def test_listed_commands_are_allowed(command):
    assert is_allowed(command, ALLOW)


@pytest.mark.parametrize(
    "command",
    [
        "pytest; id", "pytest && id", "pytest | sh", "pytest & id", "pytest\nid", "pytest $(id)", 'pytest "$(id)"',
        "pytest `id`", "pytest <(id)", "pytest > f", "pytest >/dev/null2", "A=1 pytest", "env pytest", "pytest2",
        "./pytest", "git push", "git", "pytest \\'; id #'", "pytest #'\nid\n'", "pytest ${X:=y}", "make a", "", ";",
    ],
)  # fmt: skip
def test_an_entry_cannot_be_escaped(command):
    assert not is_allowed(command, ALLOW)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd 'a b' && X=1 pytest -q 2>&1 | tail -3", [["cd", "a b"], ["pytest", "-q"], ["tail", "-3"]]),
        ('echo "at $(git log)"', [["git", "log"], ["echo", "at $(git log)"]]),
        ("bash -lc 'git push'", [["bash", "-lc", "git push"], ["git", "push"]]),
        ("cat <<EOF | wc -l\ngit push\nEOF", [["cat"], ["wc", "-l"]]),
        ("git >log push origin", [["git", "push", "origin"]]),
        ("echo 'unclosed", []),
    ],
)
def test_simple_commands_are_listed_in_order(command, expected):
    assert simple_commands(command) == expected


def test_the_program_is_found_behind_wrappers():
    assert program_of(["env", "A=1", "timeout", "-s", "KILL", "60", ".venv/bin/pytest", "-q"]) == "pytest"


@pytest.mark.parametrize(
    "command",
    ["$(" * 2000 + "a" + ")" * 2000, "a && " * 1500 + "a", "a|" * 3000 + "a", "f(){ f; f; }; f", "a " + ">f " * 2000],
    ids=range(5),
)
def test_what_is_too_involved_is_refused(command):
    with pytest.raises(UnreadableError):
        rehearse(command, lambda _: False)


PIECES = [
    "a", "echo", "grep", "cat", "python -c", "bash -c", "eval", "env", "exit", "set -e", "x=", "$x", "${x:-y}", "$?",
    "''", '""', "'a'", '"$(a)"', ";", "&&", "||", "|", "&", "!", "> f", "< f", "<<< a", "<<E\na\nE\n", "2>&1", "( a )",
    "[ a ]", "(( 1 ))", "if a; then b; fi", "case a in a) ;; esac", "for i in; do a; done", "f() { a; }", "\n", "é",
]  # fmt: skip


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map(" ".join), min_size=20, max_size=20))
def test_any_text_is_either_read_or_refused(commands):
    for command in commands:
        assert all(simple_commands(command))
        with contextlib.suppress(UnreadableError):
            assert rehearse(command, lambda _: True).ok in (True, False)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("X=1 timeout 9 pytest -k 'a; b' 2>&1 | tail", [["pytest", "-k", "a; b"], ["tail"]]),
        ("bash -c 'git push'", [["git", "push"]]),
        ("git push; echo 'cut", [["git", "push"], ["echo", "'cut"]]),
    ],
)
def test_working_commands_are_found_even_in_text_that_was_cut(command, expected):
    assert working_commands(command) == expected


@pytest.mark.parametrize(
    ("command", "decides"), [("a && b", True), ("a; b", False), ("a | b", False), ("set -o pipefail; a | b", True)]
)
def test_a_pipe_or_a_later_command_hides_an_exit_code(command, decides):
    assert decides_exit_code(["a"], command) is decides
