import pytest

from tests.support.context import fact

PYTHON = """\
MAX_BODY = 1073741824


class Tuning:
    _known = ("max_idle", "max_open")
    max_idle = 120
    max_open = 100

    def __init__(self, key, timeout: int = 30):
        self.key = key
        if key not in self._known:
            raise ValueError(
                "no such setting here"
            )
"""
SCRIPT = """\
const MAX_PING = 125;
function ping(size, options) {
  const opts = { version: 13, ...options };
  if (size > 125) {
    throw new RangeError('far too large');
  }
  if (opts.version < 8) throw new RangeError(
    // Why.
    'far too old');
}
"""
WORDS = ("MAX_BODY", "max_idle` in", "max_open", "timeout", "_known", "off by", "MAX_PING", "option", "large", "old")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"no such', '# Why.\n                "no such', ""),
        ("ValueError(\n", "ValueError(  # noqa\n", ""),
        ("1073741824", "1_073_741_824", ""),
        ("max_open = 100", "max_open: Final[int] = 100", ""),
        ("key, timeout: int = 30)", "key: str, timeout: int = 30) -> None", ""),
        ("RangeError('far too large", "RangeError(/* A. */ // B.\n 'far too large", ""),
        ("    // Why.\n", "", ""),
        ("{\n    throw new RangeError('far too large');\n  }", "throw new RangeError('far too large');", ""),
        ('"max_open")', '"max_open", "banner")\n    banner = ""', ""),
        ("version: 13,", "version: 13, more: 1,", ""),
        ("self.key = key", "self.key = key\n        other.max_open = 5", ""),
        ("  if (size", "  if (closed) return;\n  if (size", ""),
        ("  if (size", "  let MAX_PING = 1;\n  MAX_PING = 2;\n  if (size", ""),
        ("max_open = 100", "max_open = 100 * 2", "max_open"),
        ("timeout: int", "timeout: str", "timeout"),
        ("self.key = key", "self.max_open = 500", "max_open"),
        ("            )\n", "            )\nTuning.max_open = 5\n", "max_open"),
        ("self.key = key", "global MAX_BODY\n        MAX_BODY = 5", "MAX_BODY"),
        ("  if (size", "  MAX_PING *= 2;\n  if (size", "MAX_PING"),
        ("version: 13, ...options", "...options, version: 13", "option"),
        ("self.key = key", "return", "_known"),
        ("self.key = key", "if key.isupper(): return", "_known"),
        ("  if (size", "  return;\n  if (size", "large old"),
    ],
)
def test_a_drafted_fact_is_doubted_only_for_what_can_make_it_false(project, old, new, expected):
    project.write({"a.py": PYTHON, "a.js": SCRIPT})
    project.json("draft", yes=True, agents="none")
    project.add("hand", fact("H", "`max_idle` | is | off by two minutes", "a.py"))
    project.commit({})
    facts = {each["id"]: each for each in project.json("review")["facts"]}
    assert len(facts) == len(WORDS) and old in PYTHON + SCRIPT
    project.write({"a.py": PYTHON.replace(old, new), "a.js": SCRIPT.replace(old, new)})
    doubted = [facts[message.split()[1]] for message in project.findings() + project.findings("errors")]
    said = " ".join(f"{each['subject']} {each['object']}" for each in doubted)
    assert {word for word in WORDS if word in said} == set(expected.split())
    assert not project.findings("errors") or expected == "timeout"
