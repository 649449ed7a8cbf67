"""Evidence that would hold without the work confirms nothing."""

import platform

import pytest

from tests.support.world import action, file

TESTS = {"kind": "tests", "value": "python -m pytest -q -p no:cacheprovider"}
GREEN, RED = "def test_old():\n    assert 1\n", "import shop\n\ndef test_price():\n    assert shop.PRICE == 2\n"


def refusal(world):
    return world.call("conclude", "h", {"as": "confirmed"}).get("error")


def test_a_check_that_passed_before_the_work_needs_other_evidence(world):
    world.create(acceptance=[world.write("old.txt")])
    assert "passed before the work began" in refusal(world)
    assert "fails without the work" in refusal(world)

    world.wait(minutes=5)
    world.update(**action(world.write("new.txt")))

    assert refusal(world) is None


@pytest.mark.parametrize("evidence", [file("old.txt"), {"kind": "command", "value": "grep -q content old.txt"}])
def test_a_file_from_before_the_work_confirms_nothing(world, evidence):
    world.write("old.txt")
    world.wait(hours=3)
    world.create()
    world.update(**action(evidence))

    assert "before the work" in refusal(world)


def test_work_that_was_written_down_just_after_it_was_done_counts(world):
    made = world.write("report.txt")
    world.wait(minutes=20)
    world.create(**action(made))

    assert refusal(world) is None


def test_a_suite_counts_only_if_it_did_worse_before_the_work(world):
    world.repo.commit({"test_old.py": GREEN, "test_price.py": RED, "shop.py": "PRICE = 1\n"})
    world.create()
    world.update(**action(TESTS | {"value": f"{TESTS['value']} --deselect test_price.py::test_price"}))
    assert "passes just as well at" in refusal(world)

    world.write("shop.py", "PRICE = 2\n")
    world.update(**action(TESTS))

    assert refusal(world) is None


def test_a_green_suite_with_a_new_test_counts(world):
    world.repo.commit({"test_old.py": GREEN})
    world.create(acceptance=[TESTS])
    assert "passed before" in refusal(world)

    world.write("test_new.py", GREEN)

    assert refusal(world) is None


def test_an_acceptance_check_that_would_act_is_not_stored(world):
    check = {"kind": "command", "value": "git push origin main"}

    assert "would push" in world.call("create", "h", {"goal": "Ship", "acceptance": [check]})["error"]
    assert "not found" in world.call("get", "h")["error"]


@pytest.mark.parametrize(
    ("command", "expect", "counts"),
    [
        ("uname", None, False),
        ("git --version", "git version", False),
        ("python -c 'import shop'", None, False),
        ("python -m pytest --version", "pytest", False),
        ("git status", "On branch", False),
        ("grep -q PRICE shop.py", None, False),
        ("test ! -e never.txt", None, False),
        ("grep -q 'PRICE = 2' shop.py", None, True),
        ("python -c 'import shop; assert shop.PRICE == 2'", None, True),
    ],
)
def test_a_command_counts_only_if_it_fails_without_the_work(world, command, expect, counts):
    world.repo.commit({"shop.py": "PRICE = 1\n"})
    world.wait(hours=2)
    world.create()
    world.write("shop.py", "PRICE = 2\n")
    expect = platform.system() if command == "uname" else expect

    [checked] = world.update(**action({"kind": "command", "value": command, "expect": expect}))["evidence"]

    assert checked["verdict"] == "verified"
    assert (refusal(world) is None) is counts


def test_touching_a_file_is_no_work(world):
    world.repo.commit({"old.txt": "content"})
    world.wait(hours=2)
    world.create()
    world.update(**action(world.write("old.txt", "content")))

    assert "is as it was at" in refusal(world)


def test_a_red_suite_made_green_by_hollowing_it_confirms_nothing(world):
    world.repo.commit({"test_price.py": RED, "shop.py": "PRICE = 1\n"})
    world.create(acceptance=[TESTS])

    world.write("test_price.py", "def test_price():\n    assert True\n")

    assert "weakened suite" in refusal(world)
