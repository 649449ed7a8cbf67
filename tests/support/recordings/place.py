"""What the recordings share. Each module here runs a real program against a scripted model, to make real history.

    python -m tests.support.recordings.claude_code FOLDER

A test calls `record`, which runs that where only loopback exists, since these programs call their makers.
"""

import os
import subprocess
import sys
from pathlib import Path

from tests.support import peers

SEND, TEST = "sh send_mail.sh", "python3 -m unittest"
_FAILING = (
    "import unittest\n\nclass Sums(unittest.TestCase):\n    def test_sum(self):\n        self.assertEqual(2, 3)\n"
)


def record(module, program, folder):
    peers.program(program)
    argv = [*peers.only_loopback(), sys.executable, "-m", f"tests.support.recordings.{module}", str(folder)]
    done = subprocess.run(argv, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


def furnish(project):
    (project / "send_mail.sh").write_text("echo invalid_grant; exit 1")
    (project / "test_sums.py").write_text(_FAILING)


class Place:
    """A user's home with a small project in it."""

    def __init__(self, home, program, **variables):
        self.program, self.project = peers.program(program), home / "project"
        self.project.mkdir(parents=True)
        furnish(self.project)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home)} | variables

    def run(self, *arguments, program=None):
        options = {"env": self.env, "cwd": self.project, "stdin": subprocess.DEVNULL, "timeout": 120}
        done = subprocess.run([program or self.program, *arguments], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
