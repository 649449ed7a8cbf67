import json

import pytest

from tests.support.context import FEATURES, fact, lines

PACK = f"{FEATURES}/video-export"


@pytest.fixture
def source(project, tmp_path):
    rows = lines(
        {"id": "F1", "s": "Export", "p": "requires", "o": {"codec": "h264"}, "src": ["D1"], "fact": "A note."},
        {"id": "F1", "s": "Export", "p": "uses", "o": "the latest preset", "src": ["D9"], "corrects": "F0"},
        {"id": "F2", "s": "No source", "p": "p", "o": "o"},
    )
    old = project.at(tmp_path / "old")
    old.write(
        {
            "docs/KB_INDEX.md": "- `video-export`\n  - Use for: rendering\n  - Add: audio\n",
            "docs/video-export/FACTS.jsonl": rows + "{oops\n",
            "docs/video-export/IDMAP.md": "## Scope\n\nThe exporter.  \n\n## IDs\n- `D1`: the export dialog\n- `D2`\n",
            "docs/video-export/KG.adj": "D1 -> F01 [defined-in]\nlonely\n",
        }
    )
    project.json("init")
    return {"source": "pulpcut-kb", "from": old.path}


def test_an_import_keeps_what_it_can_and_passes_validation(project, source):
    assert project.json("import", dry_run=True, **source)["imported"] == 1 and not (project.path / PACK).exists()
    assert len(project.json("import", **source)["warnings"]) == 6
    first, second = map(json.loads, project.read(f"{PACK}/FACTS.jsonl").splitlines())
    assert (first["object"], first["kind"], first["note"]) == ('{"codec":"h264"}', "constraint", "A note.")
    assert (second["id"], second["kind"], second["supersedes"]) == ("F1-2", "implemented", "F0")
    assert project.read(f"{PACK}/README.md") == (
        "# Video Export\n\n## Route\n\nrendering\n\n## Secondary Context\n\naudio\n\n## Source Scope\n\nThe exporter.\n"
    )
    assert project.json("validate", strict=True)["ok"]


def test_a_second_import_neither_overwrites_nor_restamps(project, source):
    project.json("import", **source)
    project.add("video-export", fact("MINE", "a | b | c"))
    project.write({f"{PACK}/README.md": "# Mine\n"})
    before = project.read(f"{PACK}/FACTS.jsonl")
    result = project.json("import", **source)
    assert (result["written"], result["updated"], project.read(f"{PACK}/FACTS.jsonl")) == ([], [], before)
    assert "KB_INDEX.md" in project.error("import", **source | {"from": project.path})
