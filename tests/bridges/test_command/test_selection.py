import shlex

import pytest

from leadline.bridges.test_command.selection import read_selection, runs_tests


def selection(command):
    return read_selection(shlex.split(command))


@pytest.mark.parametrize(
    ("command", "targets", "left_out"),
    [
        ("pytest --cov mypkg", "", []),
        ("pytest --cov -k add --cov-report term", "", ["-k add"]),
        ("python -m pytest -q tests", "", []),
        ("uv run pytest tests/test_a.py::test_b -n 4", "tests.test_a.test_b", []),
        ("pytest --ignore=slow --lf", "", ["--lf", "slow"]),
        ("python -m unittest -f pkg.test_a", "pkg.test_a", []),
        ("./manage.py test shop --exclude-tag slow --settings ci", "shop", ["--exclude-tag slow"]),
        ("go test -short ./...", "", ["-short"]),
        ("go test -timeout 30s -run=Add ./cart/...", "cart", ["-run Add"]),
        ("cargo test --features tls --lib", "", ["--lib"]),
        ("npx mocha -t 5s -f cart", "", ["-f cart"]),
        ("yarn jest -t cart --testPathPattern=web", "web", ["-t cart"]),
        ("pnpm exec vitest run", "", []),
        ("node --test --test-name-pattern cart", "", ["--test-name-pattern cart"]),
        ("npm run test:unit", "test.unit", []),
        ("npm test -- --grep cart --reporter dot", "", ["--grep cart"]),
    ],
)
def test_flags_are_read_as_their_runner_reads_them(command, targets, left_out):
    chosen = selection(command)
    assert (chosen.targets, sorted(chosen.filters | chosen.excludes)) == (set(targets.split()), left_out)


@pytest.mark.parametrize(
    "command", ["timeout 60 pytest", "sh run_tests.sh", "./gradlew testDebug", "cargo nextest run"]
)
def test_a_runner_is_found_behind_its_launcher(command):
    assert runs_tests(shlex.split(command))


@pytest.mark.parametrize(
    "command", ["test -f a", "grep pytest a", "python -c pytest", "pytest --version", "pytest --co", "go build ./..."]
)
def test_other_commands_run_no_tests(command):
    assert not runs_tests(shlex.split(command))


def test_a_wider_run_covers_a_narrower_one():
    assert selection("pytest --cov mypkg") == selection("python -m pytest ./tests/")
    assert selection("go test ./...").covers(selection("go test -short ./..."))
    assert not selection("go test -short ./...").covers(selection("go test ./..."))
    assert not selection("pytest --ignore slow").covers(selection("pytest"))
