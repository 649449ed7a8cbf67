from leadline.kernel.state.extensions import Watcher
from tests.support.kernel import shell
from tests.support.model import call


def test_a_follow_up_has_what_was_read_as_it_is_now_and_asks_for_no_grant(rig, tmp_path):
    rig.put({"a.txt": "FIRST", "b.txt": "STALE"})
    (tmp_path / "outside.txt").write_text("OUTSIDE")
    looks = [call("read", path=name) for name in ("a.txt", "b.txt", "../outside.txt")]
    first = rig.run(*looks, shell("echo PRINTED"), "Seen.", goal="What is here?", checks=(), watcher=Watcher(ask=bool))
    rig.put({"b.txt": "FRESH"})
    assert rig.run("Yes.", goal="Is that all?", checks=(), session=first.session).status == "answered"
    words = ("FIRST", "FRESH", "PRINTED", "STALE", "OUTSIDE")
    assert [word for word in words if word in rig.prompt()] == ["FIRST", "FRESH", "PRINTED"]
    rig.run("No.", goal="Is that all?", checks=())
    assert "FIRST" not in rig.prompt()
