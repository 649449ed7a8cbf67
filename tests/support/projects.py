"""A small Python project with a green suite, and the calls that work on it."""

import sys

from tests.support.kernel import write
from tests.support.model import call

PYTEST = f"{sys.executable} -m pytest -q"
PROJECT = {
    "pkg/__init__.py": "",
    "pkg/text.py": "def shout(word):\n    return word.upper()\n\n\ndef mask(word):\n    return word\n",
    "tests/test_shout.py": "from pkg.text import shout\n\n\ndef test_shout():\n    assert shout('a') == 'A'\n",
}
MASK_TEST = "from pkg.text import mask\n\n\ndef test_mask():\n    assert mask('abc') == '***'\n"
ADD_TEST = write("tests/test_mask.py", MASK_TEST)
FIX = call("edit", path="pkg/text.py", old="    return word\n", new="    return '*' * len(word)\n")
BREAK = call("edit", path="pkg/text.py", old="def shout", new="def yell")


def suite(target=""):
    return {"kind": "tests", "value": f"{PYTEST} {target}".strip()}
