import pytest

from leadline.kernel.context.formats.sources import read_idmap, resolve

ADR = "docs/context/adrs/ADR-0001-x.md"
IDMAP = """# Map
- `A`: old.py
  - `A` = `src/a b.py` the last one wins
- `PKG`: package.json
- `WHY`: ../adrs/ADR-0001-x.md
- `E1`: the import/export dialog of the editor
- `lower`: src/lower.py
"""


@pytest.mark.parametrize(
    ("ref", "kind", "target"),
    [
        ("A", "path", "src/a b.py"),
        ("PKG", "path", "package.json"),
        ("lower", "path", "src/lower.py"),
        ("WHY", "adr", ADR),
        ("ADR-0001#decision", "adr", ADR),
        ("ADR-0009", "unknown-adr", "ADR-0009"),
        ("E1", "text", "the import/export dialog of the editor"),
        ("NOPE", "unknown-id", "NOPE"),
        (".\\src\\b.py#L10", "path", "src/b.py"),
        ("src/b.py:10-20", "path", "src/b.py"),
        ("tests/t.py::test_x", "path", "tests/t.py"),
        ("package.json", "name", "package.json"),
        ("https://example.com/a", "url", "https://example.com/a"),
        ("src/../../x.py", "outside", "src/../../x.py"),
        ("C:\\x\\y.py", "outside", "C:\\x\\y.py"),
    ],
)
def test_each_source_is_classed_by_the_first_rule_that_fits(ref, kind, target):
    idmap = read_idmap(IDMAP, "IDMAP.md", [])
    assert resolve(ref, idmap, {"ADR-0001": ADR, "ADR-0001-x.md": ADR})[:3] == (ref, kind, target)
