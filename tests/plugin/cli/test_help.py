"""The command line as a newcomer meets it."""

import re
import shlex

import pytest
import typer

from leadline.plugin.cli import run
from leadline.plugin.cli.commands import EXAMPLES, PANELS, ROWS
from leadline.plugin.cli.parsing import build

TOP = [row.name for row in ROWS if " " not in row.name and row.name not in ("hook", "mcp")]


def help_of(name, capfd):
    assert run([*name.split(), "--help"]) == 0
    return capfd.readouterr().out


def test_at_most_twenty_commands_are_shown_and_no_old_spelling(capfd):
    shown = re.findall(r"^  ([a-z-]+)  ", help_of("", capfd), re.M)
    assert sorted(shown) == sorted(TOP) == sorted(name for names in PANELS.values() for name in names)
    assert len(shown) <= 20


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_help_names_no_python_type_and_is_the_same_under_the_old_spelling(row, capfd):
    text = help_of(row.name, capfd)
    assert f"leadline {row.name}" in text
    assert not re.search(r"<\w[\w ]*>|\bINTEGER\b|\bNone\b", text)
    assert help_of(row.was or row.name, capfd) == text


def test_a_group_without_a_command_lists_them_and_is_bad_input(capfd):
    assert run(["ledger"]) == 2
    assert capfd.readouterr().out == help_of("ledger", capfd)


@pytest.mark.parametrize("name", ["demo", "setup", "doctor", "verify", "audit", "claims", "planner", "run"])
def test_the_main_commands_show_an_example(name, capfd):
    assert f"leadline {name} " in help_of(name, capfd).partition("Example:")[2]


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_example_parses(example):
    command, words = typer.main.get_command(build()), shlex.split(example.rpartition("| ")[2])[1:]
    while hasattr(command, "get_command"):
        command = command.get_command(None, words.pop(0))
    assert command.make_context("leadline", words).args == []


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("incidnet", "Did you mean `leadline incident`?"),
        ("snoze", "Did you mean `leadline incident snooze`?"),
        ("init", "Did you mean `leadline setup`?"),
        ("version", "Did you mean `leadline --version`?"),
        ("hypothesis show", "Did you mean `leadline hypothesis get`?"),
        ("hypothesis get faster-login", "See `leadline hypothesis get --help`."),
        ("incidents list", "See `leadline incident list --help`."),
        ("kernel runs show abc", ". See `leadline kernel runs show --help`."),
    ],
)
def test_a_slip_is_answered_with_where_to_go(typed, advice, capfd):
    assert run(typed.split()) == 2
    assert advice in capfd.readouterr().err
