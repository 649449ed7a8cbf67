import sys

import pytest

from leadline.auditor.checks import pool
from leadline.auditor.records.check_settings import UrlSettings
from leadline.auditor.records.evidence import Evidence, Origin
from tests.support.checks import environment


@pytest.fixture
def verdicts(site, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "URLS_APART_FROM", 2)
    site.pages["/up"] = "ok"
    evidence = [("url", f"{site.url}/gone"), ("file", str(tmp_path / "absent")), ("url", f"{site.url}/up")]
    jobs = [
        pool.CheckJob(Evidence(kind=kind, value=value), Origin(workspace=str(tmp_path))) for kind, value in evidence
    ]
    return lambda **changes: [outcome.verdict for outcome in pool.check_all(jobs, environment(**changes))]


def test_many_urls_are_checked_in_another_process_under_the_same_settings(verdicts, monkeypatch):
    monkeypatch.setattr("leadline.bridges.http.fetch.Fetcher.get", lambda *a, **k: 1 / 0)
    assert verdicts() == ["contradicted", "contradicted", "verified"]
    assert verdicts(urls=UrlSettings(allow_private=False)) == ["unverified", "contradicted", "unverified"]


def test_they_are_checked_here_if_that_process_fails(verdicts, monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    assert verdicts() == ["contradicted", "contradicted", "verified"]
