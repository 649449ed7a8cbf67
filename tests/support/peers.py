"""Programs that some tests need. `.ci/run` installs them; elsewhere their tests skip."""

import os
import shutil

import pytest


def absent(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}; CI must install it")
    pytest.skip(reason)


def root(why):
    if os.geteuid():
        pytest.skip(f"only root can {why}")


def program(name):
    return shutil.which(name) or absent(f"{name} is not on PATH")
