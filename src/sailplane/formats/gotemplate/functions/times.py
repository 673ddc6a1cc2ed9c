"""Sprig's functions for times and durations. The local zone is UTC, as in function-go-templating's image."""

from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from sailplane.errors import SailplaneError
from sailplane.formats.durations import format_duration, parse_duration
from sailplane.formats.gotemplate import variation
from sailplane.formats.gotemplate.functions.numbers import to_integer
from sailplane.formats.gotemplate.values import Callee, basic_kind
from sailplane.formats.gotime import format_time, parse_time
from sailplane.formats.goverbs import Int, Struct

ZERO = datetime(1, 1, 1, tzinfo=UTC)
_DAY = 86400
_UNITS = (("y", 365 * _DAY), ("mo", 30 * _DAY), ("d", _DAY), ("h", 3600), ("m", 60), ("s", 1))


def time_value(moment: datetime) -> Struct:
    text = format_time(moment, "2006-01-02 15:04:05.999999999 -0700 MST")
    members = {
        **{name: Int(getattr(moment, name.lower())) for name in ("Year", "Day", "Hour", "Minute", "Second")},
        "String": text,
        "Month": format_time(moment, "January"),
        "Weekday": format_time(moment, "Monday"),
        "IsZero": moment == ZERO,
        "Unix": int(moment.timestamp()),
        "UnixMilli": int(moment.timestamp() * 1000),
        "UnixNano": int(moment.timestamp()) * 10**9 + moment.microsecond * 1000,
        "Format": Callee("s", lambda layout: format_time(moment, layout)),
        "Before": Callee("a", lambda other: moment < _strictly(other)),
        "After": Callee("a", lambda other: moment > _strictly(other)),
        "Equal": Callee("a", lambda other: moment == _strictly(other)),
        "Add": Callee("i", lambda nanoseconds: time_value(moment + timedelta(seconds=nanoseconds / 1e9))),
        **dict.fromkeys(("UTC", "Local", "Time"), Callee("", lambda: time_value(moment.astimezone(UTC)))),
    }
    as_json = format_time(moment, "2006-01-02T15:04:05.999999999Z07:00")
    return Struct("time.Time", text, members, as_json, moment)


def _strictly(value: Any) -> datetime:
    if isinstance(value, Struct) and isinstance(value.native, datetime):
        return value.native
    raise SailplaneError("it needs a time, such as now or toDate give")


def _moment(value: Any) -> datetime:
    if basic_kind(value) is int:
        return datetime.fromtimestamp(value, UTC)
    return _strictly(value) if isinstance(value, Struct) else variation.now()


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return UTC


def _date(layout: str, value: Any, zone: str = "") -> str:
    return format_time(_moment(value).astimezone(_zone(zone) if zone else UTC), layout)


def _to_date(layout: str, text: str) -> Struct:
    try:
        return time_value(parse_time(text, layout))
    except ValueError:
        raise SailplaneError("the text does not fit the layout") from None


def _modified(change: str, value: Any) -> Struct:
    return time_value(_strictly(value) + timedelta(seconds=parse_duration(change)))


def _or_else(strict: Callee, fallback: Any) -> Callee:
    def lenient(*arguments: Any) -> Any:
        try:
            return strict.call(*arguments)
        except SailplaneError:
            return fallback(*arguments)

    return strict._replace(call=lenient)


def _rounded(value: Any) -> str:
    if isinstance(value, str):
        seconds = parse_duration(value)
    elif isinstance(value, Struct):
        seconds = (variation.now() - _strictly(value)).total_seconds()
    else:
        seconds = to_integer(value) / 1e9
    return next((f"{int(abs(seconds) // size)}{unit}" for unit, size in _UNITS if abs(seconds) > size), "0s")


_TO_DATE, _MODIFIED = Callee("ss", _to_date), Callee("sa", _modified)


def _duration(seconds: Any) -> str:
    """Formats seconds as a duration. As in Sprig, only a string or an int64 works: a literal (an `int`) gives 0s."""
    return format_duration(to_integer(seconds) if type(seconds) in (str, int) else 0)


FUNCTIONS = {
    "now": Callee("", lambda: time_value(variation.now())),
    "date": Callee("sa", _date),
    **dict.fromkeys(("dateInZone", "date_in_zone"), Callee("sas", _date)),
    "htmlDate": Callee("a", lambda value: _date("2006-01-02", value)),
    "htmlDateInZone": Callee("as", lambda value, zone: _date("2006-01-02", value, zone)),
    "mustToDate": _TO_DATE,
    "toDate": _or_else(_TO_DATE, lambda *_: time_value(ZERO)),
    **dict.fromkeys(("mustDateModify", "must_date_modify"), _MODIFIED),
    **dict.fromkeys(
        ("dateModify", "date_modify"), _or_else(_MODIFIED, lambda _, value: time_value(_strictly(value)))
    ),
    "unixEpoch": Callee("a", lambda value: str(int(_strictly(value).timestamp()))),
    "ago": Callee(
        "a", lambda value: format_duration(round((variation.now() - _moment(value)).total_seconds()))
    ),
    "duration": Callee("a", _duration),
    "durationRound": _or_else(Callee("a", _rounded), lambda _: "0s"),
}
