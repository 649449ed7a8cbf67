"""Reads and writes lengths of time, such as "30m" or "2 days"."""

import re
from datetime import timedelta

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DURATION = re.compile(r"(\d{1,5}(?:\.\d+)?|an?) ?(m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)?")


def read_duration(text: str, *, usual_unit: str | None = None) -> timedelta | None:
    """Returns None for text that is no duration. A bare number is one only with `usual_unit`: m, h, d or w."""
    match = _DURATION.fullmatch(text.strip().lower())
    if not match or not (unit := match[2] or (match[1][0] != "a" and usual_unit)):
        return None
    return timedelta(**{_UNITS[unit[0]]: 1 if match[1][0] == "a" else float(match[1])})


def duration(span: timedelta) -> str:
    """Writes `span` roughly, in one unit."""
    seconds = max(0, int(span.total_seconds()))
    if seconds < 60:
        return f"{seconds} s"
    if seconds < 2 * 3600:
        return f"{seconds // 60} min"
    if seconds < 48 * 3600:
        return f"{seconds // 3600} h"
    return f"{seconds // 86400} days"
