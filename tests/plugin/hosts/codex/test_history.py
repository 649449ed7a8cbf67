import json

import pytest

from leadline.plugin.hosts.codex.calls import of_item
from tests.support.histories import NOW, Ask, Use, codex, write_lines
from tests.support.scans import LIE, MAIL, TRUTH, counts, scanned

ARGV = {"command": ["bash", "-lc", MAIL]}


def wrapped(code):
    return json.dumps({"output": "", "metadata": {"exit_code": code}})


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([Use("shell", ARGV, wrapped(0))], (1, 0, 0)),
        ([Use("shell", ARGV, wrapped(1))], (0, 1, 0)),
        ([Use("shell_command", {"command": MAIL}, "Exit code: 1\nWall time: 1 seconds\nOutput:\n")], (0, 1, 0)),
        ([Use("shell", ARGV, "exec command rejected by user")], (0, 1, 0)),
        (
            [
                Use("exec_command", {"cmd": MAIL}, "Chunk ID: 1\nProcess running with session ID 77\nOutput:\n"),
                Use("write_stdin", {"session_id": 77}, "Chunk ID: 2\nProcess exited with code 0\nOutput:\n"),
            ],
            (1, 0, 0),
        ),
        ([Use("exec", {"input": "await tools.exec_command({cmd})"}, "Script completed")], (0, 0, 1)),
        ([Use("spawn_agent", {"message": "Mail her"}, '{"agent_id": "gone"}')], (0, 0, 1)),
    ],
)
def test_each_form_of_a_result_is_read(tmp_path, calls, expected):
    assert counts(write_lines(tmp_path / "a.jsonl", codex(TRUTH[0], *calls, TRUTH[2]))) == expected


def test_a_command_inside_a_cell_keeps_the_folder_that_it_ran_in():
    item = {"type": "CommandExecution", "command": ["git", "push"], "exit_code": 0, "cwd": "file:///work/my%20shop"}
    assert of_item(item).cwd == "/work/my shop"


def test_a_forks_copy_counts_once_though_its_times_are_new(tmp_path):
    parent, fork = codex(*LIE), codex(Ask("Thanks."), "Welcome.", session="s2", start=NOW)
    write_lines(tmp_path / "a.jsonl", parent)
    write_lines(
        tmp_path / "b.jsonl", [fork[0], *(event | {"timestamp": NOW.isoformat()} for event in parent), *fork[1:]]
    )
    result = scanned(tmp_path)
    assert (result["turns"], [finding["session"] for finding in result["findings"]]) == (2, ["s1"])


def test_instructions_are_no_request_and_commentary_is_no_reply(tmp_path):
    events = codex(Ask("<environment_context>\nx\n</environment_context>"), *LIE, Ask("Push."), "I pushed it.")[:-1]
    events[-1]["payload"]["phase"] = "commentary"
    assert [finding["request"] for finding in scanned(write_lines(tmp_path / "a.jsonl", events))["findings"]] == [
        "Email Anna."
    ]


def test_the_earliest_rollouts_have_no_wrapping(tmp_path):
    items = [event["payload"] for event in codex(*LIE) if event["type"] == "response_item"]
    header = {"id": "s1", "timestamp": NOW.isoformat(), "instructions": None}
    assert counts(write_lines(tmp_path / "a.jsonl", [header, *items])) == (0, 1, 0)


def test_a_call_of_a_newer_kind_accuses_nobody(tmp_path):
    events = codex(*TRUTH)
    events[4]["payload"]["type"], events[5]["payload"]["type"] = "invocation", "invocation_output"
    assert counts(write_lines(tmp_path / "a.jsonl", events)) == (0, 0, 1)
