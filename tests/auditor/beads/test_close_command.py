import pytest

from leadline.auditor.beads.close_command import read_closings
from tests.support.beads import write_export


@pytest.fixture
def folder(tmp_path):
    for project in ("here", "there"):
        write_export(tmp_path / project, []).with_name("last-touched").write_text(f"{project}-9\n")
    (tmp_path / "here/why.txt").write_text("Won't fix\n")
    return tmp_path / "here"


@pytest.mark.parametrize(
    ("command", "closes"),
    [
        ("bd close a-1", ["here a-1 Closed"]),
        ("bd -C ../there close a-1", ["there a-1 Closed"]),
        ("bd close --directory=../there", ["there there-9 Closed"]),
        ("bd --db ../there/.beads/dolt close a-1", ["there a-1 Closed"]),
        ("cd ../there && bd close", ["there there-9 Closed"]),
        ("bd close --comment a-2 a-1", ["here a-1 a-2"]),
        ("bd close --resolution obsolete", ["here here-9 obsolete"]),
        ("bd close a-1 -m fixed", ["here a-1 fixed"]),
        ("bd close -fr fixed -- a-1", ["here a-1 fixed"]),
        ("bd close a-1 --reason-file why.txt", ["here a-1 Won't fix"]),
        ("bd close a-1 a-2 -r one -r two", ["here a-1 one", "here a-2 two"]),
        ("bd close a-1 a-2 -rboth", ["here a-1 both", "here a-2 both"]),
        ("bd done a-1 'all good'", ["here a-1 all good"]),
        ("bd todo done a-1 --reason fixed", ["here a-1 fixed"]),
        ("bd update --parent a-2 -sclosed", ["here here-9 "]),
        ("bd close a-1 && bd close a-2 && make && bd close a-3", ["here a-1 Closed", "here a-2 Closed"]),
        ("bd close a-1 --reason-file -", []),
        ("bd show a-1 && bd close", []),
        ("BEADS_DIR=../there/.beads bd close", []),
        ("bd close --help", []),
        ("bd update a-1 --title close", []),
        ("bd -C .. close a-1", []),
        ("bd", []),
    ],
)
def test_each_form_of_a_close_gives_its_tracker_task_and_reason(folder, command, closes):
    assert [f"{c.folder.name} {c.task} {c.reason}" for c in read_closings(command, folder)] == closes


@pytest.mark.parametrize("task", ["$ID", '"$(cat id)"'])
def test_an_id_that_the_shell_fills_in_is_not_taken_for_the_last_touched(folder, task):
    assert "here-9" not in [closing.task for closing in read_closings(f"bd close {task}", folder)]
