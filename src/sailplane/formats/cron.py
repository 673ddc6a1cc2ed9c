"""Schedules as Kubernetes' CronJobs write them: five fields, a word such as `@daily`, or `@every 90s`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration

_WORDS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


@dataclass(frozen=True, slots=True)
class Schedule:
    fields: str = ""
    zone: tzinfo = UTC
    every: timedelta | None = None

    def around(self, now: datetime, origin: datetime) -> tuple[datetime | None, datetime | None]:
        """The latest scheduled time up to `now`, and the next one after it. `@every` counts from `origin`."""
        if self.every:
            last = origin + (now - origin) // self.every * self.every
            return last, last + self.every
        moment = now.astimezone(self.zone).replace(microsecond=0)
        earlier = CronSim(self.fields, moment + timedelta(seconds=1), reverse=True)
        return next(earlier, None), next(CronSim(self.fields, moment), None)


def parse_schedule(text: str) -> Schedule:
    zone, rest = re.fullmatch(r"\s*(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)", text, re.DOTALL).groups()  # type: ignore[union-attr]
    if rest.startswith("@every "):
        return Schedule(every=timedelta(seconds=max(int(parse_duration(rest[7:].strip())), 1)))
    fields = _WORDS.get(rest.strip(), rest).replace("?", "*")
    if len(fields.split()) != 5:
        raise SailplaneError(f"{text[:100]!r} needs five fields: minute, hour, day, month and weekday")
    try:
        CronSim(fields, datetime(2000, 1, 1))
        return Schedule(fields, ZoneInfo(zone) if zone else UTC)
    except CronSimError as error:
        raise SailplaneError(f"{text[:100]!r} is not a schedule: {str(error).lower()}") from None
    except (KeyError, ValueError, OSError):
        raise SailplaneError(f"{zone[:100]!r} is not a time zone such as Europe/Oslo") from None
