from pathlib import Path

from leadline.bridges.sandbox.job import FileView
from leadline.bridges.sandbox.seatbelt import profile


def test_deeper_rules_come_later_so_that_they_decide():
    view = FileView({Path("/s/work/keys"): "none", Path("/s/work"): "read", Path("/s"): "none"})
    rules = [line for line in profile(view, network=True).splitlines() if '"/s' in line]
    assert rules == [
        '(deny file-read* file-write* (subpath "/s"))',
        '(allow file-read* (subpath "/s/work"))',
        '(allow file-read-metadata (literal "/s"))',
        '(deny file-read* file-write* (subpath "/s/work/keys"))',
    ]


def test_the_network_is_allowed_only_when_on():
    assert "(remote ip)" in profile(FileView({}), network=True)
    assert "network" not in profile(FileView({}), network=False)


def test_a_path_cannot_add_a_rule():
    text = profile(FileView({Path('/a")) (allow default) \\'): "none"}), network=False)
    assert text.endswith('(subpath "/a\\")) (allow default) \\\\"))')
