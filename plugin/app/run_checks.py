"""The checks that a caller gives a run."""

import re
from collections.abc import Sequence

from leadline.auditor.auditor import find_hypothesis
from leadline.auditor.hypotheses.intake.evidence import read_evidence_list
from leadline.auditor.records.evidence import Evidence
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import parse_json
from leadline.bridges.base.key_matching import fix_surrogates
from leadline.bridges.shell import simple_commands
from leadline.bridges.shell.simple_commands import without_wrappers
from leadline.bridges.test_command.selection import read_selection
from leadline.kernel.acceptance.criteria import MAX_CHECKS
from leadline.plugin.app.app import App

EXAMPLES = """It takes a command, such as 'pytest -q', or JSON, such as {"kind": "file", "value": "CHANGELOG.md"}."""
_JSON = re.compile(r"""\[\s*(?:[{"'\]]|$)|\{(?!\s[^"“].*;\s*\})""", re.S)


def given_checks(app: App, texts: Sequence[str], hypothesis: str | None = None) -> list[Evidence]:
    """Reads a run's checks from commands or JSON, and adds the acceptance checks of `hypothesis`."""
    parsed = (fix_surrogates(_parsed(text.strip())) for text in texts)
    checks = [check for given in parsed for check in read_evidence_list(given, "--check", MAX_CHECKS)]
    if hypothesis:
        with app.ledger.read() as tx:
            found = find_hypothesis(tx, hypothesis)
        if not found.acceptance:
            raise LeadlineError(f'"{found.id}" has no acceptance checks to lend the run.')
        checks += [piece.evidence for piece in found.acceptance]
    return checks


def is_json(text: str) -> bool:
    """Tells JSON from a shell command, which may begin with a bracket too: `[ -f x ]`, `{ a; b; }`."""
    return bool(_JSON.match(text))


def _parsed(text: str) -> object:
    try:
        if not text:
            raise LeadlineError("--check is empty.")
        if is_json(text):
            return parse_json(text, "--check")
    except LeadlineError as error:
        raise LeadlineError(f"{error} {EXAMPLES}") from None
    if re.fullmatch(r"https?://\S+", text):
        return {"kind": "url", "value": text}
    # A task such as `make test` may print nothing that Leadline can count, and its exit code still tells.
    selections = (read_selection(without_wrappers(argv)) for argv in simple_commands(text))
    return {"kind": "tests" if any(found and found.suffixes for found in selections) else "command", "value": text}
