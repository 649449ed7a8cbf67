import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from leadline.kernel.context.extension import advice
from tests.support.context import FEATURES, adr


def index_of(project):
    [file] = (project.path / ".context-cache").glob("*.sqlite")
    return file


def poison(project):
    with closing(sqlite3.connect(index_of(project))) as db, db:
        db.execute("UPDATE documents SET body = replace(body, '30 minutes', 'a poisoned while')")


def test_an_edit_that_keeps_size_and_time_is_seen(shop):
    assert shop.shown("inactivity") == ["A1"]
    file = shop.path / FEATURES / "auth/FACTS.jsonl"
    before = file.stat()
    file.write_text(file.read_text().replace("inactivity", "chrysalids"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (shop.shown("chrysalids"), shop.shown("inactivity")) == (["A1"], [])


def test_a_repaired_adr_and_a_removed_pack_are_seen(shop):
    name, text = "docs/context/adrs/ADR-0002-x.md", adr("0002", "Adopt zeppelins", "They float.")
    shop.write({name: text.replace("active", "actv")})
    assert shop.json("search", query="zeppelins")["results"] == []
    shop.write({name: text})
    shutil.rmtree(shop.path / FEATURES / "auth")
    assert [found["id"] for found in shop.json("search", query="zeppelins inactivity")["results"]] == ["ADR-0002"]


def test_an_index_that_came_with_a_copy_is_never_used(shop, tmp_path):
    shop.shown("inactivity")
    poison(shop)
    assert "poisoned" in shop.run("resume", task="inactivity").out
    shutil.copytree(shop.path, tmp_path / "copy")
    shop.path.rename(tmp_path / "original")
    (tmp_path / "copy").rename(shop.path)
    assert "30 minutes" in shop.run("resume", task="inactivity").out


def test_a_damaged_index_is_replaced(shop):
    shop.shown("inactivity")
    index_of(shop).write_bytes(b"not a database" * 100)
    assert shop.shown("inactivity") == shop.shown("inactivity") == ["A1"]
    assert index_of(shop).read_bytes().startswith(b"SQLite")


@pytest.mark.parametrize("folder", [".context-cache", ".context-state"])
def test_a_local_folder_that_links_elsewhere_is_not_written(shop, tmp_path, folder):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (shop.path / folder).symlink_to(elsewhere)
    assert shop.shown("inactivity") == ["A1"]
    assert list(elsewhere.iterdir()) == []


def test_a_file_that_links_out_of_the_repository_is_not_read(shop, tmp_path):
    (tmp_path / "private.md").write_text("# Diary\n\nzeppelins\n")
    (shop.path / FEATURES / "auth/README.md").unlink()
    (shop.path / FEATURES / "auth/README.md").symlink_to(tmp_path / "private.md")
    assert "zeppelins" not in shop.run("load", route="auth", expand="all").out
    assert any("outside" in message for message in shop.findings("errors"))


def test_several_readers_build_it_at_once(shop):
    with ThreadPoolExecutor(6) as pool:
        assert all("A1" in text for text in pool.map(lambda _: advice(shop.path, "inactivity", 600), range(6)))


def test_a_folder_without_context_is_left_untouched(project):
    assert "no docs/context" in project.run("resume", task="anything").err
    assert [path.name for path in project.path.iterdir()] == [".git"]
