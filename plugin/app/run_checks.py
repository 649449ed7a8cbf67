"""The checks that a caller gives a run."""

from collections.abc import Sequence

from leadline.auditor.auditor import find_hypothesis
from leadline.auditor.hypotheses.intake.evidence import read_evidence_list
from leadline.auditor.records.evidence import Evidence
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import parse_json
from leadline.bridges.base.key_matching import fix_surrogates
from leadline.kernel.acceptance.criteria import MAX_CHECKS
from leadline.plugin.app.app import App


def given_checks(app: App, texts: Sequence[str], hypothesis: str | None = None) -> list[Evidence]:
    """Reads a run's checks from JSON objects or arrays, and adds the acceptance checks of `hypothesis`."""
    parsed = (fix_surrogates(parse_json(text, "--check")) for text in texts)
    checks = [check for given in parsed for check in read_evidence_list(given, "--check", MAX_CHECKS)]
    if hypothesis:
        with app.ledger.read() as tx:
            found = find_hypothesis(tx, hypothesis)
        if not found.acceptance:
            raise LeadlineError(f'"{found.id}" has no acceptance checks to lend the run.')
        checks += [piece.evidence for piece in found.acceptance]
    return checks
