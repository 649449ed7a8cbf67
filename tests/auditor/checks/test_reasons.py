from leadline.auditor.records.evidence import Outcome, Reason
from tests.support.checks import check
from tests.support.repos import Repo


def test_a_reason_is_given_but_neither_stored_nor_compared(tmp_path):
    Repo(tmp_path).commit({"a": "1"})
    outcome = check({"kind": "commit", "value": "abcdef1234"}, tmp_path)
    assert outcome.reason is Reason.NO_SUCH_COMMIT
    assert not {"reason", "callsNamed"} & outcome.to_json().keys()
    assert Outcome.model_validate(outcome.to_json()) == outcome


def test_a_missing_page_is_told_from_a_page_without_the_text(site, tmp_path):
    site.pages["/up"] = "ok"
    assert check({"kind": "url", "value": f"{site.url}/gone"}, tmp_path).reason is Reason.HTTP_NOT_FOUND
    assert (
        check({"kind": "url", "value": f"{site.url}/up", "expect": "v2"}, tmp_path).reason is Reason.HTTP_WRONG_ANSWER
    )


def test_a_folder_with_no_repository_gets_a_hint(tmp_path):
    for folder in (".", "absent"):
        assert 'send "repo"' in check({"kind": "commit", "value": "abcdef1234", "repo": folder}, tmp_path).observed
