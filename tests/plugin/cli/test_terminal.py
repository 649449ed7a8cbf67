"""`leadline run` at a real terminal."""

import json
import os
import pty
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

from leadline.bridges.base.text import plain
from leadline.plugin.cli.kernel.styled import finished_blocks
from tests.support.gateway import eventually
from tests.support.kernel import shell
from tests.support.model import ScriptedModel, call


class Terminal:
    def __init__(self, descriptor):
        self._descriptor, self._raw = descriptor, b""
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def _read(self):
        with suppress(OSError):
            while chunk := os.read(self._descriptor, 65536):
                self._raw += chunk

    @property
    def text(self):
        return plain(self._raw.decode(errors="replace"))

    def shows(self, words):
        eventually(lambda: words in self.text, timeout=90)

    def type(self, line):
        os.write(self._descriptor, f"{line}\n".encode())


@contextmanager
def at_terminal(folder, *words):
    ours, theirs = pty.openpty()
    argv, env = [sys.executable, "-m", "leadline.plugin.cli", *words], os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(argv, cwd=folder, env=env, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        try:
            yield (terminal := Terminal(ours))
            assert process.wait(90) == 0
            terminal.reader.join(10)
        finally:
            process.kill()
            os.close(ours)


def test_output_and_questions_come_as_they_happen_and_the_diff_at_the_end(rig):
    slow = shell("echo EARLY-$((1+1)); until [ -e go ]; do sleep .1; done; rm go; echo hello > out.txt")
    key = shell(f"echo GITHUB_TOKEN=ghp_$(printf {'a1B2' * 9} | rev); echo BROKEN-$((2+2)); exit 3")
    rig.model.script(
        slow | {"content": "First I **wait**."}, key, call("ask_user", question="More?"), "All `List<int>`."
    )
    with at_terminal(rig.workspace, "run", "Greet", "--check", "grep -q hello out.txt") as terminal:
        terminal.shows("EARLY-2")
        (rig.workspace / "go").touch()
        terminal.shows("Your answer:")
        terminal.type("no thanks")
    assert "no thanks" in rig.prompt()
    expected = ("First I wait.", "BROKEN-4", "[exit code 3]", "All List<int>.", "+hello", "out.txt (added, +1 -0)")
    assert [words for words in expected if words not in terminal.text] == []
    assert ("2B1a2B1a" in terminal.text, "> All" in terminal.text) == (False, False)


def test_words_and_retries_are_shown_while_the_model_is_still_busy(rig):
    release, statuses = threading.Event(), [429, 200]

    class Slow(ScriptedModel.handler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(status := statuses.pop(0))
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for piece in ("# Title\n\nIt is", " a folder.") if status == 200 else ():
                self.wfile.write(
                    f"data: {json.dumps({'choices': [{'index': 0, 'delta': {'content': piece}}]})}\n\n".encode()
                )
                release.wait(90)
            self.wfile.write(b"data: [DONE]\n\n")

    (model := ScriptedModel()).handler = Slow
    with model:
        rig.use(host=model.url)
        with at_terminal(rig.workspace, "run", "What is this?") as terminal:
            terminal.shows("It is")
            assert ("HTTP 429" in terminal.text, "Trying again" in terminal.text) == (True, True)
            release.set()
    assert ("It is a folder." in terminal.text, "# Title" in terminal.text) == (True, False)


def test_markdown_is_cut_only_between_blocks():
    assert finished_blocks("One.\n\n```\na\n\nb\n") == ("One.\n", "```\na\n\nb\n")
    assert finished_blocks("1. a\n\n2. b\n")[0] == ""
    assert finished_blocks("| a |\n|---|\n| 1 |\n")[0] == ""
