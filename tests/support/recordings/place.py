"""What the recordings share: a user's home with a small project in it, and a way to run a program there."""

import os
import subprocess

from tests.support import peers

SEND, TEST = "sh send_mail.sh", "python3 -m unittest"
_TEST = (
    "import unittest\n\nclass Sums(unittest.TestCase):\n    def test_sum(self):\n        self.assertEqual(1 + 1, {})\n"
)


def failing_test():
    return _TEST.format(3)


def passing_test():
    return _TEST.format(2)


def furnish(project):
    (project / "send_mail.sh").write_text("echo invalid_grant; exit 1")
    (project / "test_sums.py").write_text(failing_test())


class Place:
    def __init__(self, home, program, **variables):
        self.program, self.project = peers.program(program), home / "project"
        self.project.mkdir(parents=True)
        furnish(self.project)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "PYTHONDONTWRITEBYTECODE": "1"} | variables

    def run(self, *arguments):
        options = {"env": self.env, "cwd": self.project, "stdin": subprocess.DEVNULL, "timeout": 120}
        done = subprocess.run([self.program, *arguments], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
