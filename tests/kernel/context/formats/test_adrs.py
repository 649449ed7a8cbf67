import pytest


@pytest.mark.parametrize("named", ["ADR-0001", "adr-1", "docs/context/adrs/ADR-0001-money.md"])
def test_a_superseded_record_says_so_and_names_its_successor(shop, named):
    assert "ADR-0001" in shop.run("resume", task="rounding floats").out
    shop.json("adr new", title="Decimals", supersedes=named)
    listed = shop.json("adr list")["adrs"]
    assert [(adr["status"], adr["superseded_by"]) for adr in listed] == [("superseded", ["ADR-0002"]), ("active", [])]
    assert "superseded by ADR-0002: Money" in shop.run("adr list").out
    assert "ADR-0001" not in shop.run("resume", task="rounding floats").out
    assert "ADR-0001 (superseded by ADR-0002)" in shop.run("resume", task="x", expand="ADR-0001").out
