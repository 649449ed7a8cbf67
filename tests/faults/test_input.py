"""Files as people save them, input past the limits, and properties of the readers."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.auditor.hypotheses.intake.dates import read_date
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import parse_json
from leadline.kernel.context.formats.adrs import parse_adr
from leadline.kernel.context.formats.packs import parse_pack
from leadline.kernel.context.formats.state import FAILURES, read_state
from leadline.kernel.context.tree import ContextTree, as_text
from tests.support.context import adr, fact, lines

NOW = datetime(2027, 1, 5, tzinfo=UTC)
WORDS = st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="|\"'"), min_size=1, max_size=20)
SAVED_AS = st.tuples(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n", "\r", " \n"]))
FACTS = "docs/context/features/a/FACTS.jsonl"


def saved(text, how):
    return text.replace("\n", how[1]).encode(how[0])


@given(st.lists(WORDS, min_size=1, max_size=4), SAVED_AS, st.text().filter(lambda text: "{" not in text))
def test_facts_read_the_same_however_saved_and_a_bad_row_costs_only_itself(words, how, noise):
    rows = [fact(f"F{number}", f"{word} | is | {word}", "APP") for number, word in enumerate(words)]
    texts = ("# A\n", "- `APP`: app.py\n", "a b c\n", f"{lines(rows[0])}{noise}\n\n{lines(*rows[1:])}")
    pack = parse_pack("a", [saved(text, how) for text in texts], [], {})
    assert [(each.row, each.paths) for each in pack.facts] == [(row, ["app.py"]) for row in rows]
    assert (pack.title, pack.edges) == ("A", [("a", "b", "c")])


@given(WORDS, SAVED_AS)
def test_a_decision_record_reads_the_same_however_saved(title, how):
    record = parse_adr(as_text(saved(adr("0001", title, "Use integers."), how)), "adrs/ADR-0001-a.md", [])
    assert (record.title, record.tags, record.summary) == (title, ["a", "b"], "Use integers.")


@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2200, 1, 1)),  # noqa: DTZ001
    st.integers(-47, 47),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S%z", "%a, %d %b %Y %H:%M:%S %z", "%d.%m.%Y %H:%M:%S %z", "%B %d, %Y %I:%M:%S %p %z"]
    ),
)
def test_an_instant_is_the_same_in_every_spelling(moment, half_hours, spelling):
    moment = moment.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=30 * half_hours)))
    assert read_date(moment.strftime(spelling), NOW, UTC) == moment


@pytest.mark.parametrize("text", ["28 March 2027 02:30 +2500", "9998-12-31T23:59-23:59", "2027-03-28 23:" + "5" * 40])
def test_an_instant_that_cannot_be_stored_is_refused(text):
    with pytest.raises(ValueError, match="is not a date"):
        read_date(text, NOW, UTC)


PIECES = [
    "[",
    "]",
    "]",
    '{"a":',
    "}",
    ",",
    ",",
    "1",
    "true",
    '"//,]"',
    r'"\"//"',
    '"',
    "'b'",
    "// c,]\n",
    "/* // */",
    " ",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), min_size=10, max_size=10))
def test_json_with_remarks_means_what_json5_says(texts):
    for text in (f"[{inner}]" for inner in texts if '"' not in inner or "\n" not in inner):
        try:
            wanted = json5.loads(text)
        except ValueError:
            with pytest.raises(LeadlineError):
                parse_json(text, "it")
        else:
            assert parse_json(text, "it") == parse_json(f"```json\n{text}\n```\n", "it") == wanted


def test_a_failure_is_open_however_its_status_was_typed(tmp_path):
    (tree := ContextTree(tmp_path)).write(
        FAILURES, lines({"id": "f", "summary": "s", "status": " Open", "challenges": ["A"]})
    )
    assert read_state(tree).challenged == {"A": "f"}


TURN = {"finalMessage": "Done."}
TOO_MUCH = {
    "brackets": ("f", lambda: f"[{'[],' * 3_000_000}1]", "verify f", "brackets and commas"),
    "keys": ("f", lambda: json.dumps(dict.fromkeys(range(101))), "verify f", "101 keys"),
    "calls": ("f", lambda: json.dumps(TURN | {"toolCalls": [{}] * 100_001}), "review-turn f", "100,001 tool calls"),
    "evidence": (
        "b/b.json",
        lambda: json.dumps({"goal": "g", "lastAction": {"evidence": ["a"] * 301}}),
        "import barnacle b",
        "301 pieces",
    ),
    "lines": (FACTS, lambda: "\n" * 500_001, "context validate", "500,000 lines"),
    "bad rows": (FACTS, lambda: "{}\n" * 400_000, "context validate", "the rest of the file was not read"),
    "config": ("{home}/config.json", lambda: "{}" + " " * 2**20, "list", "limit of 1 MiB"),
    "hours": ("{home}/config.json", lambda: '{"commands": {"recheckHours": 1e300}}', "list", "recheckHours"),
    "no text": ("f", str, "get --id \udcff", "not text"),
}


@pytest.mark.parametrize("what", TOO_MUCH)
def test_input_past_a_limit_is_refused_by_name(world, leadline, what):
    name, content, command, words = TOO_MUCH[what]
    (path := world.workspace / name.format(home=world.home)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content())
    assert words in json.dumps(leadline(*command.split())[1])


def test_a_short_fuzz_run_finds_nothing():
    script = Path(__file__).parents[2] / "benchmarks/fuzz.py"
    done = subprocess.run([sys.executable, script, "--cases", "150"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert [result["findings"] for result in json.loads(done.stdout).values()] == [{}] * 5
