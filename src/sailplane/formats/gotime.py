"""Formats and parses times by Go's layouts, which are written as the reference time `Mon Jan 2 15:04:05 MST 2006`."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_ELEMENT = re.compile(
    r"January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|0[1-6]|15|_2(?!006)|[1-5]|PM|pm"
    r"|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0+|9+)(?![0-9])"
)
# For each layout element: the function that formats it, the field that it is parsed into, and the regex that parses it.
_ELEMENTS: dict[str, tuple[Callable[[datetime], object], str, str]] = {
    "January": (lambda t: _MONTHS[t.month - 1], "name", "|".join(_MONTHS)),
    "Jan": (lambda t: _MONTHS[t.month - 1][:3], "name", "|".join(each[:3] for each in _MONTHS)),
    "Monday": (lambda t: _DAYS[t.weekday()], "", "|".join(_DAYS)),
    "Mon": (lambda t: _DAYS[t.weekday()][:3], "", "|".join(each[:3] for each in _DAYS)),
    "MST": (lambda t: t.tzname() if str(t.tzname()).isalpha() else _offset(t, "-0700"), "", "[A-Z]{3,5}"),
    "2006": (lambda t: f"{t.year:04}", "year", r"\d{4}"),
    "06": (lambda t: f"{t.year % 100:02}", "short_year", r"\d\d"),
    "01": (lambda t: f"{t.month:02}", "month", r"\d\d"),
    "1": (lambda t: t.month, "month", r"\d\d?"),
    "002": (lambda t: f"{t.timetuple().tm_yday:03}", "", r"\d{3}"),
    "02": (lambda t: f"{t.day:02}", "day", r"\d\d"),
    "_2": (lambda t: f"{t.day:2}", "day", r" ?\d\d?"),
    "2": (lambda t: t.day, "day", r"\d\d?"),
    "15": (lambda t: f"{t.hour:02}", "hour", r"\d\d?"),
    "03": (lambda t: f"{t.hour % 12 or 12:02}", "hour", r"\d\d"),
    "3": (lambda t: t.hour % 12 or 12, "hour", r"\d\d?"),
    "04": (lambda t: f"{t.minute:02}", "minute", r"\d\d"),
    "4": (lambda t: t.minute, "minute", r"\d\d?"),
    "05": (lambda t: f"{t.second:02}", "second", r"\d\d(?:[.,]\d+)?"),
    "5": (lambda t: t.second, "second", r"\d\d?(?:[.,]\d+)?"),
    "PM": (lambda t: "PM" if t.hour >= 12 else "AM", "half", "[AP]M"),
    "pm": (lambda t: "pm" if t.hour >= 12 else "am", "half", "[ap]m"),
}


def format_time(moment: datetime, layout: str) -> str:
    def written(found: re.Match[str]) -> str:
        element = found[0]
        if element in _ELEMENTS:
            return str(_ELEMENTS[element][0](moment))
        if element[0] in "-Z":
            return _offset(moment, element)
        fraction = f"{element[0]}{moment.microsecond:06}000"[: len(element)]
        return fraction.rstrip("0").rstrip(".,") if element[1] == "9" else fraction

    return _ELEMENT.sub(written, layout)


def _offset(moment: datetime, element: str) -> str:
    minutes = int((moment.utcoffset() or timedelta()).total_seconds() // 60)
    if element[0] == "Z" and not minutes:
        return "Z"
    rest = element[3:].replace("00", f"{abs(minutes) % 60:02}", 1)
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}{rest}"


def parse_time(text: str, layout: str) -> datetime:
    """Parses `text` by a Go layout, or raises ValueError. A time without an offset is in UTC."""
    fields, position, laid = {}, 0, 0
    for found in _ELEMENT.finditer(layout):
        element = found[0]
        other = ("zone", r"Z|[-+]\d\d(?::?\d\d){0,2}") if element[0] in "-Z" else ("", "")
        name, pattern = _ELEMENTS[element][1:] if element in _ELEMENTS else other
        read = re.compile(f"{re.escape(layout[laid : found.start()])}({pattern})").match(text, position)
        if read is None:
            raise ValueError
        fields[name], position, laid = read[1], read.end(), found.end()
    if text[position:] != layout[laid:]:
        raise ValueError
    return _assembled(fields)


def _assembled(fields: dict[str, str]) -> datetime:
    year, month, day, hour, minute = (
        int(fields.get(name, default))
        for name, default in (("year", 1), ("month", 1), ("day", 1), ("hour", 0), ("minute", 0))
    )
    if "short_year" in fields:
        year = 1969 + (int(fields["short_year"]) - 69) % 100
    if "name" in fields:
        month = [each[:3] for each in _MONTHS].index(fields["name"][:3]) + 1
    if "half" in fields:
        hour = hour % 12 + (12 if fields["half"].upper() == "PM" else 0)
    zone = fields.get("zone", "Z").replace(":", "")
    offset = timedelta(hours=int(zone[1:3] or 0), minutes=int(zone[3:5] or 0)) * (-1 if zone[0] == "-" else 1)
    seconds = timedelta(seconds=float(fields.get("second", "0").replace(",", ".")))
    return datetime(year, month, day, hour, minute, tzinfo=timezone(offset) if offset else UTC) + seconds
