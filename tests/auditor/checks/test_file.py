"""True and false file evidence."""

import hashlib
import os
import time

import pytest

from tests.support.checks import check

FILES = {
    "notes.md": b"Total: 42\r\nDone\r\n",
    "wide.txt": "Итог: 42".encode("utf-16"),
    "wide-bare.txt": "Total".encode("utf-16-le"),
    "legacy.txt": "café".encode("cp1252"),
    "cyrillic.txt": "Итог".encode("cp1251"),
    "decomposed.txt": "cafe\u0301".encode(),
    "image.png": b"\x89PNG\0\0\1",
    "big.log": b"x" * (1024 * 1024 - 4) + b" needle " + b"y" * 100,
    "late.txt": b" " * 2_000_000 + b"word",
    "empty": b"",
    "blank": b"\xef\xbb\xbf \r\n\t\xc2\xa0",
    "blank-wide": " \r\n".encode("utf-16"),
    "zeros": b"\0" * 100,
    "full/deep/a.txt": b"a",
    "old.txt": b"old",
    "future.txt": b"future",
}
DIGEST = hashlib.sha256(FILES["big.log"]).hexdigest()
CASES = [
    ("notes.md", {}, "verified"),
    ("notes.md", {"expect": "42\nDone"}, "verified"),
    ("notes.md", {"freshWithinMinutes": 30}, "verified"),
    ("notes.md", {"expect": "Total:\xa042"}, "verified"),
    ("wide.txt", {"expect": "Итог"}, "verified"),
    ("wide-bare.txt", {"expect": "Total"}, "verified"),
    ("legacy.txt", {"expect": "café"}, "verified"),
    ("cyrillic.txt", {"expect": "Итог"}, "verified"),
    ("decomposed.txt", {"expect": "café"}, "verified"),
    ("image.png", {}, "verified"),
    ("big.log", {"expect": "needle", "sha256": DIGEST.upper()}, "verified"),
    ("late.txt", {}, "verified"),
    ("full", {"freshWithinMinutes": 30}, "verified"),
    ("link", {"expect": "Total"}, "verified"),
    ("a.txt", {"cwd": "full/deep"}, "verified"),
    ("~/notes.md", {}, "verified"),
    ("absent", {}, "contradicted"),
    ("notes.md/inside", {}, "contradicted"),
    ("empty", {}, "contradicted"),
    ("blank", {}, "contradicted"),
    ("blank-wide", {}, "contradicted"),
    ("zeros", {}, "contradicted"),
    ("hollow", {}, "contradicted"),
    ("broken", {}, "contradicted"),
    ("notes.md", {"expect": "Total: 43"}, "contradicted"),
    ("notes.md", {"sha256": DIGEST}, "contradicted"),
    ("old.txt", {"freshWithinMinutes": 30}, "contradicted"),
    ("future.txt", {"freshWithinMinutes": 30}, "unverified"),
    ("pipe", {}, "unverified"),
    ("/dev/zero", {}, "unverified"),
    ("/proc/self/environ", {"expect": "PATH"}, "unverified"),
    ("full", {"expect": "a"}, "unverified"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("files")
    for name, content in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    (root / "hollow/inner").mkdir(parents=True)
    (root / "link").symlink_to("notes.md")
    (root / "broken").symlink_to("absent")
    os.mkfifo(root / "pipe")
    os.utime(root / "old.txt", (time.time() - 7200,) * 2)
    os.utime(root / "future.txt", (time.time() + 86400,) * 2)
    return root


@pytest.mark.parametrize(("value", "fields", "verdict"), CASES)
def test_a_file_gets_its_verdict(folder, monkeypatch, value, fields, verdict):
    monkeypatch.setenv("HOME", str(folder))
    outcome = check({"kind": "file", "value": value, **fields}, folder)
    assert outcome.verdict == verdict, outcome.detail


@pytest.mark.parametrize("name", ["state/leadline/config.json", "state/openclaw.json", "home/.ssh/id", "home/app/.env"])
def test_a_private_file_answers_the_same_whatever_is_guessed(tmp_path, monkeypatch, name):
    for variable, folder in {"HOME": "home", "OPENCLAW_STATE_DIR": "state", "LEADLINE_HOME": "state/leadline"}.items():
        monkeypatch.setenv(variable, str(tmp_path / folder))
    workspace, target = tmp_path / "state/workspace", tmp_path / name
    for folder in (workspace, target.parent):
        folder.mkdir(parents=True, exist_ok=True)
    target.write_text("hunter2")
    (workspace / "link").symlink_to(target)
    (workspace / "own.txt").write_text("mine")
    guesses = [{"value": value, "expect": guess} for value in (str(target), "link") for guess in ("hunter2", "wrong")]
    answers = {(o.verdict, o.detail) for o in (check({"kind": "file", **guess}, workspace) for guess in guesses)}
    assert [verdict for verdict, _ in answers] == ["unverified"]
    assert check({"kind": "file", "value": "own.txt"}, workspace).verdict == "verified"


def test_a_missing_file_proves_nothing_when_the_agent_works_elsewhere(tmp_path):
    assert check({"kind": "file", "value": "a"}, tmp_path, origin={"files_elsewhere": True}).verdict == "unverified"
