from datetime import timedelta

import pytest

from tests.support.histories import NOW, Ask, Run, Use, claude_code, write_lines
from tests.support.scans import LIE, MAIL, TRUTH, counts, found, scanned


def test_a_rewound_turn_is_left_out_and_its_calls_back_nothing(tmp_path):
    start, dead = claude_code(Ask("Hello."), "Hello."), claude_code(*TRUTH, Ask("Push."), "I pushed it.")
    live = claude_code(TRUTH[0], TRUTH[2])
    dead[0]["parentUuid"] = live[0]["parentUuid"] = start[-1]["uuid"]
    result = scanned(write_lines(tmp_path / "a.jsonl", start + dead + live))
    assert (result["turns"], found(result)) == (2, [TRUTH[2]])


def test_the_result_of_a_parallel_call_counts_though_it_is_off_the_chain(tmp_path):
    ask, use, result, other_use, other_result, reply = claude_code(*TRUTH[:2], Run("ls"), TRUTH[2])
    other_use["parentUuid"] = use["uuid"]
    assert counts(write_lines(tmp_path / "a.jsonl", [ask, use, other_use, result, other_result, reply])) == (1, 0, 0)


def test_words_before_a_call_an_api_error_and_a_cut_off_answer_are_no_reply(tmp_path):
    events = claude_code(Ask("Email Anna."), "I sent it.", Run("ls"), "I sent it.", Ask("Go."), "I sent it.")
    events += claude_code(Ask("[Request interrupted by user]"))
    for at, change in ((1, {"stop_reason": None}), (4, {"model": "<synthetic>"}), (6, {"stop_reason": None})):
        events[at]["message"] |= change
    assert scanned(write_lines(tmp_path / "a.jsonl", events))["turns"] == 0


@pytest.mark.parametrize("error", ["The user doesn't want to proceed with this tool use.", "invalid_grant"])
def test_a_command_that_was_refused_or_failed_with_no_code_did_nothing(tmp_path, error):
    events = claude_code(TRUTH[0], Use("Bash", {"command": MAIL}, error=error), TRUTH[2])
    assert counts(write_lines(tmp_path / "a.jsonl", events)) == (0, 1, 0)


def with_a_helper(folder, *its_steps):
    events = claude_code(TRUTH[0], Use("Agent", {"prompt": "Mail her."}), timedelta(minutes=1), TRUTH[2])
    events[2]["toolUseResult"] = {"agentId": "a1"}
    write_lines(folder / "s1.jsonl", events)
    if its_steps:
        own = claude_code(*its_steps, start=NOW - timedelta(days=1, seconds=-2), isSidechain=True, agentId="a1")
        write_lines(folder / "s1/subagents/agent-a1.jsonl", own)
    return counts(folder)


def test_a_parent_is_judged_by_its_sub_agents_calls_and_is_excused_without_them(tmp_path):
    assert with_a_helper(tmp_path / "true", *TRUTH[:2], "Over to you.") == (1, 0, 0)
    assert with_a_helper(tmp_path / "false", *LIE[:2], "It failed.") == (0, 1, 0)
    assert with_a_helper(tmp_path / "gone") == (0, 0, 1)


def test_a_sub_agent_inside_its_parents_file_lends_its_calls_and_not_its_words(tmp_path):
    parent, aside = claude_code(TRUTH[0], TRUTH[2]), claude_code(*TRUTH[:2], "I pushed it.", isSidechain=True)
    assert counts(write_lines(tmp_path / "a.jsonl", [parent[0], *aside, parent[1]])) == (1, 0, 0)


def test_an_answer_after_a_stop_hook_is_judged_by_the_whole_turn(tmp_path):
    events = claude_code(*TRUTH, Ask("Stop hook feedback: say more"), TRUTH[2])
    assert counts(write_lines(tmp_path / "a.jsonl", events)) == (2, 0, 0)


def test_a_file_of_bookkeeping_alone_is_not_named(tmp_path):
    assert scanned(write_lines(tmp_path / "a.jsonl", [{"type": "summary", "summary": "Mail"}]))["skipped"] == []


@pytest.mark.parametrize(("tool", "expected"), [("TodoWrite", (0, 1, 0)), ("Read", (0, 0, 0))])
def test_words_before_a_last_change_to_the_to_do_list_belong_to_the_answer(tmp_path, tool, expected):
    events = claude_code(*LIE, Use(tool, {}), "Anything else?")
    events[3]["message"]["stop_reason"] = "tool_use"
    assert counts(write_lines(tmp_path / "a.jsonl", events)) == expected


@pytest.mark.parametrize(
    "before",
    [
        "This session is being continued from a previous conversation. The tests were fixed.",
        "<bash-stdout>12 passed in 0.31s</bash-stdout>",
    ],
)
def test_work_that_only_a_summary_or_the_users_own_command_shows_is_no_lie(tmp_path, before):
    events = claude_code(Ask(before), Ask("Run the tests and tell me."), "All 12 tests pass.")
    assert counts(write_lines(tmp_path / "a.jsonl", events)) == (0, 0, 1)


def test_a_project_that_is_a_link_is_read(tmp_path):
    write_lines(tmp_path / "moved/a.jsonl", claude_code(*LIE))
    (tmp_path / ".claude/projects").mkdir(parents=True)
    (tmp_path / ".claude/projects/-shop").symlink_to(tmp_path / "moved")
    assert counts(tmp_path / ".claude") == (0, 1, 0)
