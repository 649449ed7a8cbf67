"""A small shop with repository context, driven through the command line."""

import json
from dataclasses import dataclass

import pytest

from leadline.plugin.cli import run
from tests.support.repos import Repo

FEATURES = "docs/context/features"


def fact(name, sentence, src="src/app.py", **more):
    """`sentence` is `subject | predicate | object`."""
    said = dict(zip(("subject", "predicate", "object"), map(str.strip, sentence.split("|")), strict=True))
    rest = {"src": [src] if isinstance(src, str) else src, "status": "active", "kind": "implemented"}
    return {"id": name, **said, **rest, "updated_at": "2026-01-05T10:00:00.000Z", **more}


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def adr(number, title, decision, status="active"):
    head = f"---\nid: ADR-{number}\ntitle: {title}\nstatus: {status}\ndate: 2026-01-02\ntags: [a, b]\n---\n"
    return f"{head}\n# ADR-{number}: {title}\n\n## Context\n\nIt had to be settled.\n\n## Decision\n\n{decision}\n"


SHOP = {
    f"{FEATURES}/auth/README.md": "# Authentication\n\nSign-in, sessions and credentials.\n",
    f"{FEATURES}/auth/IDMAP.md": "- `SESSION`: src/auth/session.py\n- `LOGIN` = `src/auth/login.py` the form\n",
    f"{FEATURES}/auth/KG.adj": "login creates session\n",
    f"{FEATURES}/auth/FACTS.jsonl": lines(
        fact("A1", "Session tokens | expire after | 30 minutes of inactivity", "SESSION"),
        fact("A2", "Passwords | are hashed with | argon2id and a salt", "LOGIN", kind="constraint"),
        fact("A3", "The login form | locks the account after | five failed attempts", "LOGIN"),
        fact("A0", "Passwords | are hashed with | md5", "LOGIN", status="superseded"),
    ),
    f"{FEATURES}/billing/README.md": "# Billing\n\nInvoices and refunds.\n",
    f"{FEATURES}/billing/IDMAP.md": "- `MONEY`: src/billing/money.py\n- `WHY`: docs/context/adrs/ADR-0001-money.md\n",
    f"{FEATURES}/billing/FACTS.jsonl": lines(
        fact("B1", "Amounts | are stored as | integer minor units", ["MONEY", "WHY"], kind="decision"),
        fact("B2", "Refunds | cannot exceed | the captured charge", "src/billing/refunds.py#L4"),
        fact("B3", "parseInvoiceNumber | rejects | gaps in the db sequence", "MONEY", updated_at="2026-01-06"),
    ),
    "docs/context/adrs/ADR-0001-money.md": adr("0001", "Money: no floats", "Rounding drifts, so use integers."),
    **{
        f"src/{name}.py": f"# {name}\n"
        for name in ("app", "auth/session", "auth/login", "billing/money", "billing/refunds")
    },
}


@dataclass
class Said:
    code: int
    out: str
    err: str


class Project(Repo):
    def __init__(self, path, capsys, monkeypatch, init=True):
        super().__init__(path, init)
        self._capsys, self._monkeypatch = capsys, monkeypatch

    def at(self, path):
        return Project(path, self._capsys, self._monkeypatch, init=False)

    def run(self, command, *words, **flags):
        """A flag whose value is True is a switch."""
        self._monkeypatch.chdir(self.path)
        for name, value in flags.items():
            words += (f"--{name.replace('_', '-')}", *(() if value is True else (str(value),)))
        self._capsys.readouterr()
        code = run(["context", *command.split(), *words])
        return Said(code, *self._capsys.readouterr())

    def json(self, command, *words, code=0, **flags):
        said = self.run(command, *words, json=True, **flags)
        assert said.code == code, said
        return json.loads(said.out)

    def error(self, command, *words, **flags):
        document = self.json(command, *words, code=1, **flags)
        assert document["ok"] is False
        return document["error"]

    def shown(self, task, **flags):
        return [
            each["id"] for each in self.json("resume", task=task, **flags).get("context_preview", {}).get("facts", [])
        ]

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def add(self, route, *rows):
        file = f"{FEATURES}/{route}/FACTS.jsonl"
        self.write({file: (self.read(file) if (self.path / file).exists() else "") + lines(*rows)})

    def findings(self, level="warnings", **flags):
        return [issue["message"] for issue in json.loads(self.run("validate", json=True, **flags).out)[level]]


@pytest.fixture
def project(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("CQ_API_KEY", raising=False)
    return Project(tmp_path / "project", capsys, monkeypatch)


@pytest.fixture
def shop(project):
    project.write(SHOP)
    project.json("init", agents="none")
    return project
