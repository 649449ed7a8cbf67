from datetime import timedelta

import pytest

from leadline.bridges.base.durations import read_duration


@pytest.mark.parametrize(
    ("text", "hours"), [("30m", 0.5), ("90 mins", 1.5), ("an hour", 1), ("1.5 HRS", 1.5), (" 2d ", 48), ("a week", 168)]
)
def test_a_duration_is_read(text, hours):
    assert read_duration(text) == timedelta(hours=hours)


@pytest.mark.parametrize("text", ["", "a", "d", "-1d", "2 months", "1d later", "999999d"])
def test_anything_else_is_none(text):
    assert read_duration(text, usual_unit="d") is None


def test_a_bare_number_needs_a_usual_unit():
    assert (read_duration("8"), read_duration("8", usual_unit="h")) == (None, timedelta(hours=8))
