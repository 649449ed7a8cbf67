"""Reads dates as people and models write them."""

import re
import warnings
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.durations import read_duration

_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
_NUMERIC = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d\d)\b")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_ZONE_HOURS = {
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9,
}  # fmt: skip


def read_date(value: object, now: datetime, zone: tzinfo) -> date | datetime:
    """Returns a day, or an instant if a time is given. Raises a ValueError that says what to send."""
    text = " ".join(str(value).split())
    try:
        moment = _read(text, now.astimezone(zone)) if len(text) <= 80 else None
    except (ArithmeticError, OSError):
        moment = None
    if moment is None or not _is_in_range(moment, zone):
        raise ValueError(f'is not a date that Leadline can read; send one like "{now:%Y-%m-%d}" or "in 3 days"')
    return moment.replace(tzinfo=zone) if isinstance(moment, datetime) and not moment.tzinfo else moment


def _is_in_range(moment: date | datetime, zone: tzinfo) -> bool:
    try:
        if isinstance(moment, datetime):
            moment = moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (OverflowError, ValueError):
        return False
    return 1970 <= moment.year <= 9998


def spelled(value: object, moment: date | datetime) -> str:
    """Returns the date as ISO text. What was sent as ISO stays as it was."""
    if _ISO.fullmatch(text := str(value).strip()):
        return text
    return stamp(moment) if isinstance(moment, datetime) else moment.isoformat()


def end_of(moment: date | datetime, zone: tzinfo) -> datetime:
    """Returns the instant of a deadline. One that names only a day lasts through that day."""
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time(23, 59, 59, 999000), zone)


def _read(text: str, now: datetime) -> date | datetime | None:
    lowered = re.sub(r"^(by|on|before|until) ", "", text.lower())
    if lowered == "now":
        return now
    if lowered in _DAYS_FROM_TODAY:
        return now.date() + timedelta(days=_DAYS_FROM_TODAY[lowered])
    if (span := read_duration(re.sub(r"^(in |within |\+)| from now$", "", lowered))) is not None:
        return now + span
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    for parse in (date.fromisoformat, datetime.fromisoformat):
        try:
            return parse(text)
        except ValueError:
            continue
    return _read_written(text[len(text) - len(lowered) :], now)


def _read_written(text: str, now: datetime) -> date | datetime | None:
    from dateutil import parser

    numeric = _NUMERIC.search(text) if not re.match(r"\d{4}", text) else None
    parts = {int(numeric[1]), int(numeric[3])} if numeric and numeric[2] != "." else set()
    if len(parts) == 2 and max(parts) <= 12:
        raise ValueError("could be day/month or month/day; send it as year-month-day")
    # JavaScript prints "GMT+0100 (Central European Time)", whose sign the parser would take the POSIX way round.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \([\w ]+\)$", "", text)
    zones = {name: hours * 3600 for name, hours in _ZONE_HOURS.items()}
    # Parsing against two defaults shows which parts the text really gave.
    defaults = (datetime(now.year, 1, 1, 0, 0), datetime(now.year + 4, 3, 15, 1, 0))  # noqa: DTZ001
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            is_day_first = bool(numeric and numeric[2] == ".")
            first, second = (parser.parse(text, default=d, dayfirst=is_day_first, tzinfos=zones) for d in defaults)
    except ValueError:
        return None
    if (first.month, first.day) != (second.month, second.day):
        return None
    if first.year != second.year:
        years = (first.replace(year=now.year + shift) for shift in (-1, 0, 1) if (first.month, first.day) != (2, 29))
        first = min(years, key=lambda candidate: abs(candidate.date() - now.date()), default=first)
    return first if first.hour == second.hour else first.date()
