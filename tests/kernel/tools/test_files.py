import os

import pytest

from leadline.kernel.tools.text_files import TextFile
from tests.support.model import call


def test_an_edit_keeps_the_files_mark_line_ends_and_mode(rig):
    (path := rig.workspace / "a.bat").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    path.chmod(0o755)
    assert (
        rig.results(call("read", path="a.bat"), call("edit", path="a.bat", old="one\ntwo", new="1\n2"))[0]
        == "one\ntwo\n"
    )
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"\xef\xbb\xbf1\r\n2\r\n", 0o755)


def test_an_edit_must_say_which_occurrence(rig):
    (rig.workspace / "a").write_text("x x")
    results = rig.results(call("edit", path="a", old="x", new="y"), call("edit", path="a", old="x", new="z", all=True))
    assert ("2 times" in results[0], (rig.workspace / "a").read_text()) == (True, "z z")


def test_restore_undoes_a_change_and_a_creation(rig):
    (rig.workspace / "old").write_text("before")
    writes = [call("write", path=name, content="after") for name in ("old", "new")]
    rig.results(*writes, call("restore", path="old"), call("restore", path="new"))
    assert {path.name: path.read_text() for path in rig.workspace.iterdir()} == {"old": "before"}


def test_list_and_search_skip_what_is_installed(rig):
    for name in ("src/a.py", "node_modules/b/b.js"):
        (rig.workspace / name).parent.mkdir(parents=True)
        (rig.workspace / name).write_text("first\nThe Needle\n")
    assert rig.results(call("list"), call("search", text="needle")) == [
        "node_modules/\nsrc/\nsrc/a.py",
        "src/a.py:2: The Needle",
    ]


def test_what_is_not_text_is_refused_without_blocking(rig):
    os.mkfifo(rig.workspace / "pipe")
    (rig.workspace / "image").write_bytes(b"\x89PNG\0\0")
    script = [call("read", path=name) for name in ("pipe", "image", ".", "missing")]
    assert all(
        step.failed for step in rig.calls(rig.run(*script, call("write", path="pipe", content=""), "No.", checks=()))
    )


def test_a_path_that_has_become_a_link_since_it_was_allowed_is_not_followed(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/file").write_text("text")
    (tmp_path / "link").symlink_to("real")
    assert TextFile.read(tmp_path / "real/file").text == "text"
    with pytest.raises(NotADirectoryError):
        TextFile.read(tmp_path / "link/file")
