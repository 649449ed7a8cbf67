"""What users install is what the checkout holds. Dependencies come from this environment, so no registry is asked."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.repos import Repo

ROOT = Path(__file__).parents[1]
ROOMS = ("plugin", "kernel", "auditor", "bridges")

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository with the checkout's files as they are now."""
    repo = Repo(tmp_path_factory.mktemp("source"))
    for folder in (*ROOMS, "src"):
        shutil.copytree(ROOT / folder, repo.path / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    repo.commit({name: (ROOT / name).read_text() for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore")})
    return repo.path


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_leadline_has_every_file_and_runs_the_demo_outside_the_checkout(source, tmp_path, way):
    venv.create(tmp_path / "env", with_pip=True)
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    # A path in a .pth file is searched, but its own .pth files are not, so the editable install stays out.
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    target = f"git+file://{source}"
    if way == "wheel":
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=source, check=True
        )
        [target] = tmp_path.glob("*.whl")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile", "--quiet"]
    subprocess.run([tmp_path / "env/bin/python", "-m", "pip", "install", *offline, target], check=True)

    def files(root):
        return {path.relative_to(root) for room in ROOMS for path in (root / room).rglob("*") if path.is_file()}

    assert files(packages / "leadline") == files(source)
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    demo = subprocess.check_output([tmp_path / "env/bin/leadline", "demo", "--json"], cwd=tmp_path, env=env)
    assert {claim["verdict"] for claim in json.loads(demo)["claims"]} == {"verified", "contradicted", "unverified"}
