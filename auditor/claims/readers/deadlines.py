"""Reads a time in the future, such as "in 20 minutes" or "tomorrow at 9", by a language's `[time]` table."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

from leadline.auditor.claims.readers.language import Language

_LONGEST = timedelta(days=366)
_END_OF_DAY = time(23, 59)


def read_deadline(words: str, language: Language, now: datetime) -> datetime | None:
    """The latest moment that the words can mean. `now` carries the zone."""
    span = _span(words, language)
    clock = language.pattern(language.data["time"]["clock"]).search(words)
    if span and not (clock and span >= timedelta(days=1)):
        return now.astimezone(UTC) + span if span <= _LONGEST else None
    try:
        day = (now + min(span, _LONGEST)).date() if span else _day(words, language, now.date())
        part = _look_up(language, "parts", words)
        times = _times(clock.groupdict(), part, language, bool(day)) if clock else []
    except ValueError:
        return None
    if not (day or times or part):
        return None
    zone: tzinfo | None = UTC if clock and language.has("utc", words) else now.tzinfo
    times = times or [time(part) if part and part < 24 else _END_OF_DAY]
    days = [day] if day else [now.astimezone(zone).date() + timedelta(days=ahead) for ahead in (0, 1)]
    moments = (datetime.combine(on, at, zone) for on in days for at in times)
    return min((moment for moment in moments if moment > now), default=None)


def _look_up(language: Language, table: str, words: str) -> Any:
    rows = language.data["time"][table].items()
    return next((value for source, value in rows if language.pattern(source).search(words)), None)


def _span(words: str, language: Language) -> timedelta | None:
    if not (match := language.pattern(language.data["time"]["span"]).search(words)):
        return None
    minutes = _look_up(language, "units", match["unit"]) / 2 if match.groupdict().get("half") else 0.0
    for amount, unit in ((match["amount"], match["unit"]), (match["more"], match["smaller"])):
        if unit:
            amount = (amount or "1").strip().replace(",", ".")
            number = float(amount) if amount[0].isdecimal() else _look_up(language, "amounts", amount) or 1
            minutes += number * _look_up(language, "units", unit)
    return timedelta(minutes=minutes)


def _day(words: str, language: Language, today: date) -> date | None:
    for source in language.data["time"]["dates"]:
        if match := language.pattern(source).search(words):
            month = int(match["month"]) if match["month"].isdecimal() else _look_up(language, "months", match["month"])
            if year := match.groupdict().get("year"):
                return date(int(year), month, int(match["day"]))
            day = date(today.year, month, int(match["day"]))
            return day if day >= today else day.replace(year=today.year + 1)
    if (weekday := _look_up(language, "weekdays", words)) is not None:
        return today + timedelta(days=(weekday - today.weekday() - 1) % 7 + 1)
    ahead = _look_up(language, "days", words)
    if ahead == "next week":
        ahead = 13 - today.weekday()
    return None if ahead is None else today + timedelta(days=ahead)


def _times(clock: dict[str, str | None], part: int | None, language: Language, dated: bool) -> list[time]:
    """One time, or two when "at 5" may be either."""
    if clock["named"]:
        return [time.fromisoformat(_look_up(language, "named", clock["named"]))]
    written = clock["hour"] or ""
    hour, minute = int(written), int(clock["minute"] or 0)
    if hour > 12 or written.startswith("0"):
        return [time(hour, minute)]
    if clock["am"] or clock["pm"] or part:
        afternoon = clock["pm"] or (not clock["am"] and part and part > 12)
        return [time(hour % 12 + 12 * bool(afternoon), minute)]
    if dated:
        return [time(hour + 12 if hour < 7 and not clock["minute"] else hour, minute)]
    return [time(hour, minute), time((hour + 12) % 24, minute)]
