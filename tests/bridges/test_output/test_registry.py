"""The files in `outputs` were printed by the real runners; only their paths were changed."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.bridges.test_output import read_summaries, read_summary
from leadline.bridges.test_output.registry import RUNNERS

OUTPUTS = {path.stem: path.read_text("utf-8") for path in sorted((Path(__file__).parent / "outputs").iterdir())}
EXPECTED = {
    "2 passed, 1 skipped": "django-green go-verbose jest-green junit-node mocha-green node-spec-green node-tap-green "
    "tap-vitest unittest-green vitest-colour vitest-green",
    "2 passed, 2 skipped": "pytest-green pytest-quiet pytest-xdist",
    "1 passed": "pytest-quoted pytest-quoted-uncaptured sympy-green",
    "1 passed, 1 failed": "go-json go-verbose-red jest-red mocha-red node-spec-red node-tap-red vitest-red",
    "1 passed, 1 failed, 1 error": "django-red pytest-colour pytest-verbose-red unittest-red",
    "1 error": "cargo-broken go-broken jest-broken mocha-broken pytest-broken pytest-conftest unittest-broken "
    "vitest-broken",
    "1 failed": "node-spec-broken",
    "3 failed": "unittest-subtests",
    "no tests ran": "go-filtered go-none jest-none mocha-none node-spec-none pytest-empty unittest-empty vitest-none",
    "no tests ran, 4 deselected": "cargo-filtered pytest-deselected",
    "2 passed, 1 skipped, 1 deselected": "cargo-green",
    "2 passed, 1 failed, 1 skipped": "cargo-red",
    "1 passed, 1 failed, 1 skipped": "tap-tape",
    "3 passed, 1 failed, 1 skipped": "tap-mocha",
    "3 passed, 1 failed, 1 error, 2 skipped": "junit-pytest",
    "at least 1 passed": "go-cached go-green",
    "at least 1 passed, 1 failed": "go-red",
    "at least 1 passed, 2 failed": "pytest-very-quiet-red",
    "at least 2 passed, 2 skipped": "pytest-very-quiet",
}
DESCRIPTIONS = {name: description for description, names in EXPECTED.items() for name in names.split()}
RED = [name for name, description in DESCRIPTIONS.items() if re.search("failed|error", description)]
LINES = sorted({line for output in OUTPUTS.values() for line in output.splitlines()})


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_real_output_is_counted_whatever_its_line_ends(name):
    for output in (OUTPUTS[name], OUTPUTS[name].strip(), "\ufeff" + OUTPUTS[name].replace("\n", "\r\n")):
        summary = read_summary(output)
        assert (summary.describe(), summary.red) == (DESCRIPTIONS[name], name in RED)


@pytest.mark.parametrize(
    ("name", "failed"),
    [
        ("pytest-colour", "test_red.py::test_b"),
        ("unittest-red", "test_b (ut.Red.test_b)"),
        ("jest-red", "cart › totals"),
        ("vitest-red", "vitest/red.test.js > cart > totals"),
        ("mocha-red", "cart totals"),
        ("node-spec-red", "totals"),
        ("go-red", "TestB"),
        ("cargo-red", "totals"),
        ("tap-tape", "totals"),
        ("junit-pytest", "test_red.test_b"),
    ],
)
def test_failed_tests_are_named(name, failed):
    assert failed in read_summary(OUTPUTS[name]).failed_tests


@pytest.mark.parametrize("name", EXPECTED["1 error"].split())
def test_a_suite_that_did_not_load_is_red_though_no_test_ran(name):
    summary = read_summary(OUTPUTS[name])
    assert (summary.red, summary.ran) == (True, 0)


def test_red_is_red_before_or_after_any_other_run():
    for red in RED:
        for other in DESCRIPTIONS:
            assert read_summary(OUTPUTS[red] + OUTPUTS[other]).red, (red, other)
            assert read_summary(OUTPUTS[other] + OUTPUTS[red]).red, (other, red)


def test_no_opening_hides_another():
    openings = {opening for runner in RUNNERS for opening in runner.openings}
    assert not [(a, b) for a in openings for b in openings if a != b and b.startswith(a)]


def test_runs_come_in_order_and_add_up():
    output = OUTPUTS["jest-red"] + OUTPUTS["pytest-quiet"] + OUTPUTS["pytest-green"] + OUTPUTS["django-green"]
    assert [summary.runner for summary in read_summaries(output)] == ["jest", "pytest", "pytest", "unittest"]
    assert read_summary(output).describe() == "7 passed, 1 failed, 5 skipped"


@pytest.mark.parametrize("name", RED)
def test_the_tail_of_a_red_run_never_reads_as_green(name):
    lines = OUTPUTS[name].splitlines()
    for start in range(len(lines)):
        summary = read_summary("\n".join(lines[start:]))
        assert summary is None or summary.red or not summary.ran, lines[start:]


@pytest.mark.parametrize("name", ["pytest-verbose-red", "unittest-red", "go-red", "cargo-red", "tap-tape"])
def test_failures_count_when_grep_has_dropped_the_totals(name):
    kept = [line for line in OUTPUTS[name].splitlines() if re.search("FAIL|not ok", line) and "result" not in line]
    assert read_summary("\n".join(kept)).red


def test_a_pytest_run_cut_inside_captured_output_stays_red():
    output = OUTPUTS["pytest-verbose-red"]
    assert read_summary(output[: output.index("short test summary")]).red


def test_a_whole_run_quoted_by_a_passing_test_is_ignored():
    head, _, rest = OUTPUTS["pytest-quoted"].partition("=== 3 failed")
    for quoted in set(RED) - {"pytest-very-quiet-red"}:
        assert read_summary(head + OUTPUTS[quoted] + "\n" + rest.splitlines()[-1]).describe() == "1 passed", quoted


@pytest.mark.parametrize(
    "text",
    [
        "",
        "OK",
        "ok\nPASS\nall tests passed",
        "Results: 5 passed, 0 failed",
        "The bill passed in 1999. 3 passed in all.",
        "I ran it and got 5 passed in 0.1s",
        '    assert "5 passed in 0.1s" in output',
        "+5 passed in 0.1s",
        "HTTP/1.1 200 OK\nok 1 thing",
        "ERROR: could not connect\nFAILED to start",
        "not ok with me",
        OUTPUTS["pytest-collect-only"],
        '<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>',
    ],
)
def test_ordinary_text_is_no_test_run(text):
    assert read_summary(text) is None


@pytest.mark.parametrize(
    ("output", "description"),
    [
        ("3 examples, 1 failure, 1 pending", "1 passed, 1 failed, 1 skipped"),
        ("[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1", "1 passed, 1 failed, 1 skipped"),
        (" tests finished: 4 passed, 1 skipped, \n2 exceptions, in 1.50 seconds", "4 passed, 2 errors, 1 skipped"),
        ("=== 2 passed, 1 warnings in 0.12 seconds ===", "2 passed"),
        ("9 passed in 61.00s (0:01:01)", "9 passed"),
        ("TAP version 13\n1..3\nok 1\n", "at least 1 passed, 1 error"),
        ("1..2\nok 1\nnot ok 2 # TODO soon\n", "1 passed, 1 skipped"),
    ],
)  # fmt: skip
def test_other_last_lines_are_counted(output, description):
    assert read_summary(output).describe() == description


@given(st.lists(st.sampled_from(LINES) | st.text(max_size=20), max_size=40))
def test_any_mix_of_lines_gives_sound_counts(lines):
    for summary in read_summaries("\n".join(lines)):
        assert min(summary.passed, summary.failed, summary.errors, summary.skipped, summary.ran) >= 0
        assert summary.unloaded <= summary.errors


@given(st.sampled_from(LINES), st.integers(1, 60), st.sampled_from(["", "\n"]))
def test_long_repetitions_are_read_to_the_end(line, length, separator):
    """Quadratic work on this input would run into the suite's time limit."""
    unit = (line[:length] or " ") + separator
    assert read_summary(unit * (100_000 // len(unit)) + "\n" + OUTPUTS["jest-red"]).red
