"""Reads a time in the future, such as "in 20 minutes" or "tomorrow at 9", by a language's `[time]` table."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

from leadline.auditor.claims.readers.promises.phrasebook import Phrasebook, is_blank

_LONGEST, _DAY, _HOUR = timedelta(days=366), timedelta(days=1), timedelta(hours=1)
_END_OF_DAY = time(23, 59)
Groups = dict[str, str]


def read_deadline(words: str, book: Phrasebook, now: datetime) -> datetime | None:
    """Returns the latest moment that the words can mean, or None if they name no time. `now` carries the zone.

    Raises ValueError for a time that does not exist, is past or is over a year away.
    """
    span, clock = _span(words, book), _first(book, "clocks", words)
    part = _look_up(book, "parts", words)
    if span and span > _LONGEST:
        raise ValueError("over a year away")
    if span and not (clock and span >= _DAY):
        return now.astimezone(UTC) + span
    day = (now + span).date() if span else _day(words, book, now.date())
    if not (day or clock or part):
        return None
    zone: tzinfo | None = UTC if clock and book.has("utc", words) else now.tzinfo
    today = now.astimezone(zone).date()
    if clock:
        times = _times(clock, part, book, on_later_day=bool(day and day > today))
    else:
        times = [part * _HOUR if part and part < 24 else _DAY]
    moments = [_moment(on, at, zone) for on in ([day] if day else [today, today + _DAY]) for at in times]
    if not (ahead := [moment for moment in moments if moment > now]):
        raise ValueError("past")
    return min(ahead)


def is_only_a_time(words: str, book: Phrasebook) -> bool:
    """Returns True for "Tomorrow at 9", and False for "The meeting is at 9"."""
    rest = words
    for table in ("spans", "dates", "clocks", "days", "weekdays", "parts"):
        for source in book.time[table]:
            rest = book.pattern(source).sub(" ", rest)
    return rest != words and is_blank(book.without("around_time", rest))


def _moment(day: date, since_midnight: timedelta, zone: tzinfo | None) -> datetime:
    if since_midnight == _DAY:
        return datetime.combine(day, _END_OF_DAY, zone)
    return datetime.combine(day, time(), zone) + since_midnight


def _first(book: Phrasebook, table: str, words: str) -> Groups:
    """Returns the groups that took part in the first pattern that matches."""
    match = next(filter(None, (book.pattern(source).search(words) for source in book.time[table])), None)
    return {name: found for name, found in match.groupdict().items() if found} if match else {}


def _look_up(book: Phrasebook, table: str, words: str) -> Any:
    return next((value for source, value in book.time[table].items() if book.pattern(source).search(words)), None)


def _span(words: str, book: Phrasebook) -> timedelta | None:
    if not (span := _first(book, "spans", words)):
        return None
    amount = book.value(span.get("amount", "1")) + 0.5 * ("half" in span)
    seconds = amount * _look_up(book, "units", span["unit"])
    if "more" in span:
        seconds += book.value(span["more"]) * (_look_up(book, "units", span.get("smaller", "")) or 60)
    return timedelta(seconds=seconds)


def _day(words: str, book: Phrasebook, today: date) -> date | None:
    if written := _first(book, "dates", words):
        month = _look_up(book, "months", written["month"]) or int(book.value(written["month"]))
        day = date(int(written.get("year", today.year)), month, int(book.value(written["day"])))
        return day if day >= today or "year" in written else day.replace(year=today.year + 1)
    ahead, weekday = _look_up(book, "days", words), _look_up(book, "weekdays", words)
    if ahead == "next week":
        ahead = 7 - today.weekday() + (6 if weekday is None else weekday)
    elif ahead in (None, "this week") and weekday is not None:
        ahead = (weekday - today.weekday() - 1) % 7 + 1
    elif ahead == "this week":
        ahead = 6 - today.weekday()
    return None if ahead is None else today + timedelta(days=ahead)


def _times(clock: Groups, part: int | None, book: Phrasebook, *, on_later_day: bool) -> list[timedelta]:
    """Returns the times since midnight that a clock time can mean. "At 5" may mean two."""
    if "named" in clock:
        return [_look_up(book, "named_times", clock["named"]) * _HOUR]
    hour, minute = int(book.value(clock["hour"])), book.value(clock.get("minute", "0"))
    if hour > 24 or minute > 59:
        raise ValueError("no such time")
    minute += _look_up(book, "fractions", clock.get("fraction", "")) or 0
    if hour > 12 or clock["hour"].startswith("0"):
        hours = [hour]
    elif "am" in clock or "pm" in clock:
        # "12 am" ends a day, as "midnight" does.
        hours = [hour % 12 + 12 if "pm" in clock else 24 if hour == 12 else hour]
    elif part:
        hours = [_hour_in(part, hour)]
    elif hour >= 7 and (on_later_day or book.time.get("twenty_four_hours")):
        hours = [hour]
    elif on_later_day:
        # Few things are meant for 3 at night, but 6:30 is a time to get up.
        hours = [hour if hour >= 5 and minute else hour + 12]
    else:
        hours = [hour, hour + 12]
    return [timedelta(hours=hour, minutes=minute) for hour in hours]


def _hour_in(part: int, hour: int) -> int:
    """Places an hour in the part of the day that ends at the hour `part`. "Tonight at 1" is past midnight."""
    if part == 24 and hour % 12 < 4:
        return 24 + hour % 12
    if part < 12:
        return hour % 12
    return hour + 12 if part > 12 and hour + 12 <= min(part + 3, 23) else hour
