"""The rules of the layout that the import contracts cannot express."""

import ast
import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
TOP = [ROOT / name for name in ("bridges", "auditor", "kernel", "plugin")]
SOURCES = {path: path.read_text(encoding="utf-8") for folder in TOP for path in folder.rglob("*.py")}


def test_every_module_and_folder_says_what_it_is_for():
    assert not [path for path, text in SOURCES.items() if not ast.get_docstring(ast.parse(text))]
    assert not [path for path in SOURCES if path.with_name("__init__.py") not in SOURCES]


def test_no_public_class_name_has_two_meanings():
    names = Counter(name for text in SOURCES.values() for name in re.findall(r"^class ([A-Z]\w*)", text, re.M))
    assert not [name for name, count in names.items() if count > 1]


def test_the_plugin_runs_no_sql_and_opens_no_write_transaction():
    in_plugin = {path: text for path, text in SOURCES.items() if path.is_relative_to(ROOT / "plugin")}
    assert not [path for path, text in in_plugin.items() if re.search(r"\.write\(\)|\.db\.execute", text)]


def test_the_tests_mirror_the_source():
    folders = {
        path.parent.relative_to(ROOT / "tests")
        for top in TOP
        for path in (ROOT / "tests" / top.name).rglob("test_*.py")
    }
    assert not [folder for folder in folders if not (ROOT / folder).is_dir()]
