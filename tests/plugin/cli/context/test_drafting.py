import os
import pty
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("typed", "facts", "waiting"),
    [("y\na\n", 3, 0), ("y\no\ny\nn\nq\n", 1, 1), ("y\no\ns\na\n", 2, 1), ("y\n\n", 0, 3)],
)
def test_a_person_at_a_terminal_decides(project, typed, facts, waiting):
    project.write({"a.py": "MAX_A = 2\nMAX_B = 3\nMAX_C = 4\n"})
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    command = [sys.executable, "-m", "leadline.plugin.cli", "context", "draft", "--agents", "none"]
    done = subprocess.run(command, cwd=project.path, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE, check=False)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 0 and "`MAX_B` in a.py is `3`" in shown
    assert (len(project.json("review")["facts"]), len(project.json("draft")["waiting"])) == (facts, waiting)
