import pytest

from leadline.bridges.base.errors import LeadlineError
from tests.support.checks import check


@pytest.fixture
def measure(tmp_path):
    def printing(content, expect="< 200", command="cat result"):
        (tmp_path / "result").write_text(content)
        return check({"kind": "metric", "value": command, "expect": expect}, tmp_path)

    return printing


@pytest.mark.parametrize(
    ("output", "expect", "verdict", "value"),
    [
        ("150\n", "< 200", "verified", 150),
        ("200", "<200", "contradicted", 200),
        ("200", "≤ 200", "verified", 200),
        ("0", "!= 0", "contradicted", 0),
        ("0.30", "== .3", "verified", 0.3),
        ("-1.5e2", ">= -150", "verified", -150),
        ("\ufeff 96%\r\n", ">= 95 %", "verified", 96),
        ("p95: 120ms", "< 200 ms", "verified", 120),
        ("1.5 s", "< 200ms", "contradicted", 1500),
        ("1,234,567", "> 1,000", "verified", 1234567),
        ("warming up 3 workers\n12", "< 200", "verified", 12),
        ("12", None, "unverified", 12),
    ],
)
def test_a_number_is_read_and_compared(measure, output, expect, verdict, value):
    outcome = measure(output, expect)
    assert (outcome.verdict, outcome.value) == (verdict, value)


@pytest.mark.parametrize(
    "output",
    ["", "n/a", "NaN", "inf", "1e999", "1 2", "1\n2", "1,5", "1,234", "1.2.3", "3/4", "0x10", "12M", "Error: 5",
     "404 Not Found", "403 Forbidden", "took 3 of 5", "2026-01-02", "cannot connect\n0"],
)  # fmt: skip
def test_output_that_is_not_one_number_is_never_zero(measure, output):
    outcome = measure(output)
    assert (outcome.verdict, outcome.value) == ("unverified", None)


@pytest.mark.parametrize(
    "command",
    ["echo 42", "echo $((6 * 7))", "python3 -c 'print(42)'", "ls >/dev/null; echo 42", "cat result; exit 3",
     "cat absent 2>/dev/null || echo 0", "cat absent | wc -l"],
)  # fmt: skip
def test_a_command_that_fails_or_makes_up_its_number_measures_nothing(measure, command):
    outcome = measure("7", command=command)
    assert (outcome.verdict, outcome.value) == ("unverified", None)


@pytest.mark.parametrize(
    ("command", "value"),
    [
        ("wc -l result", 2),
        ("wc -l < result", 2),
        ("grep -c TODO result", 0),
        ("grep 4 result | wc -l", 1),
        ("awk '{s += $1} END {print s}' result", 7),
        ("echo $(( $(head -1 result) * 2 ))", 6),
        ("""python3 -c 'print(len(open("result").read()))'""", 4),
    ],
)
def test_usual_ways_of_counting_are_measurements(measure, command, value):
    outcome = measure("3\n4\n", command=command)
    assert (outcome.verdict, outcome.value) == ("verified", value), outcome.observed


def test_a_miss_shows_both_sides(measure):
    assert measure("250ms", "<200ms").detail == "expected < 200 ms; observed 250 ms"


@pytest.mark.parametrize("expect", ["fast", "200", "<", "< nan", "<< 2", "< 1 or > 5", "=> 3"])
def test_a_malformed_comparison_is_refused(measure, expect):
    with pytest.raises(LeadlineError, match="is a comparison"):
        measure("1", expect)
