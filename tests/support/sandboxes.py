"""Each sandbox backend that works on this machine."""

import sys
from functools import cache

import pytest

from leadline.bridges.base.private_paths import PrivatePaths
from leadline.bridges.sandbox import self_test
from leadline.bridges.sandbox.bubblewrap import Bubblewrap
from leadline.bridges.sandbox.landlock import Landlock
from tests.support.peers import absent, program

BACKENDS = ("overlay", "copy", "landlock")


def backend(name):
    if sys.platform != "linux":
        pytest.skip("these backends are Linux's")
    sandbox = Landlock() if name == "landlock" else Bubblewrap(program("bwrap"), overlay=name == "overlay")
    if problems := _problems(sandbox):
        absent(f"the {name} sandbox does not work here: {problems[0]}")
    return sandbox


@cache
def _problems(sandbox):
    return self_test(sandbox, PrivatePaths((), ()))
