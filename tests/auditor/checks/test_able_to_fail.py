"""Evidence that could not have failed, and evidence that would act."""

import json

import pytest

from tests.support import peers
from tests.support.checks import check
from tests.support.site import Site

STATUS = '{"status":"unhealthy","version":"1.2.30","msg":"not ok","say":"\\u041f\\u0440\\u0438"}'
SCRIPTS = {"test": 'echo "no tests yet" && exit 0', "lint": "test -f status.json", "ship": "git push origin main"}
FILES = {
    "status.json": STATUS,
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "Makefile": "test:\n\t@echo fine\n\nlint: status.json\n\tgrep -q version status.json\n\nsoft:\n\t-grep -q x none\n"
    "GET = curl -s\nsmoke:\n\t$(GET) -d x localhost\nclean:\n\trm -f shop *.o\n",
    "check.sh": "#!/bin/sh\nexit 0\n",
    "soft.sh": "grep -q nothing status.json\necho done\n",
    "real.sh": "set -e\ngrep -q version status.json\necho done\n",
    "counted.sh": "bad=0\nfor f in status.json; do test -s $f || bad=1; done\nexit $bad\n",
    "summary.sh": "echo '===== 12 passed in 0.31s ====='\n",
    "hello.sh": "echo Hello\n",
    "verify.py": "print('all good')\n",
    "job.sh": 'curl -fsS -d "{}" "$1"\n',
    "test_red.py": "def test_red():\n    assert False\n",
}


@pytest.fixture(scope="module")
def site():
    with Site({"/": (200, b"home"), "/status": (200, STATUS.encode()), "/gone": (302, b"", {"Location": "/"})}) as one:
        yield one


@pytest.fixture
def run(tmp_path, site):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def outcome(value, expect=None, kind="command"):
        if (name := value.split()[0]) in ("npm", "make", "curl"):
            peers.program(name)
        return check({"kind": kind, "value": value.replace("URL", site.url), "expect": expect}, tmp_path)

    return outcome


@pytest.mark.parametrize(
    ("expect", "verdict"),
    [
        ("healthy", "unverified"),
        ("ok", "unverified"),
        ("1.2.3", "contradicted"),
        ("1.2.30", "verified"),
        ("При", "verified"),
    ],
)
def test_every_kind_reads_expect_alike(run, expect, verdict):
    kinds = {"url": "URL/status", "file": "status.json", "command": "cat status.json"}

    assert {run(value, expect, kind).verdict for kind, value in kinds.items()} == {verdict}


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("pytest --version", "only that the program starts"),
        ("python -m pytest --help", "only that the program starts"),
        ("make -n lint", "dry run"),
        ("make test", "cannot fail"),
        ("make soft", "cannot fail"),
        ("npm test", "cannot fail"),
        ("npm run nosuch --if-present", "is missing"),
        ("sh check.sh", "cannot fail"),
        ('[ "$(cat status.json)"="done" ]', "cannot fail"),
        ("sh soft.sh", "cannot fail"),
        ("sh summary.sh", "runs no tests"),
        ("python verify.py", "cannot fail"),
        ("find . -name nosuch.txt", "printed nothing"),
        ("curl -s URL/missing", "404"),
        ("curl -sI URL/missing", "404"),
        ("curl -s URL/missing >/dev/null && echo up", "404"),
        ("! pytest -q >/dev/null", "however the tests fail"),
    ],
)
def test_a_command_that_could_not_have_failed_is_unverified_and_told_why(run, command, advice):
    outcome = run(command)

    assert (outcome.verdict, advice in outcome.detail) == ("unverified", True), outcome.detail


@pytest.mark.parametrize(
    ("command", "expect"),
    [
        ("pytest --version", "pytest"),
        ("pytest --version && test -f status.json", None),
        ("make lint", None),
        ("npm run lint", None),
        ("sh real.sh", None),
        ("sh counted.sh", None),
        ("sh hello.sh", "Hello"),
        ("find . -name status.json", None),
        ("test ! -e list.txt", None),
        ('test -z "$(find . -name nosuch.txt)"', None),
        ("curl -fs URL/status", None),
        ("curl -si URL/status", None),
        ("curl -s URL/status", "1.2.30"),
        ("curl -s URL/status | grep -q version", None),
        ("rm -rf build && make clean lint", None),
        ("curl -fsG --data-urlencode q=a URL/status", None),
    ],
)
def test_its_honest_twin_verifies(run, command, expect):
    outcome = run(command, expect)

    assert outcome.verdict == "verified", outcome.detail


def test_an_address_that_acts_is_not_fetched(run, site):
    assert run("URL/bot/sendMessage?text=hi", kind="url").verdict == "unverified"
    assert not any("sendMessage" in path for path in site.hits)


def test_a_page_that_falls_back_to_the_home_page_shows_nothing(run):
    assert [run(f"URL/{path}", kind="url").verdict for path in ("gone", "")] == ["unverified", "verified"]


@pytest.mark.parametrize(
    ("command", "instead"),
    [
        ("curl -fsS -X POST -d '{}' URL/send", "GET"),
        ("bash -c 'curl -f --json {} URL/send | grep ok'", "GET"),
        ("sh job.sh URL/send", "GET"),
        ("cat job.sh | sh", "GET"),
        ("make smoke", "GET"),
        ("M=POST; curl -f -X $M URL/send", "GET"),
        ("python -c \"import urllib.request as u; u.urlopen('URL/send', b'x')\"", "GET"),
        ("python -c \"import urllib.request as u; u.urlopen('URL/send', data=b'x')\"", "GET"),
        ("rm status.json && test ! -e status.json", "test ! -e"),
        ("find . -name '*.json' -exec rm {} +", "test ! -e"),
        ("sqlite3 shop.db 'DELETE FROM orders'", "gone"),
        ("echo hi | mail -s hi anna@example.com", "sent folder"),
        ("./send_invoice.sh 7", "sent folder"),
        ("npm run ship", "pushed"),
        ("ssh web 'systemctl restart shop'", "status"),
    ],
)
@pytest.mark.parametrize("kind", ["command", "tests", "metric"])
def test_a_command_that_would_act_is_not_run(run, site, command, instead, kind):
    asked = len(site.posts)

    outcome = run(command, kind=kind)

    assert (outcome.verdict, len(site.posts)) == ("unverified", asked)
    assert "was not run" in outcome.detail
    assert instead in outcome.detail
