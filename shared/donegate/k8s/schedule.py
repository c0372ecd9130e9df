"""Computes when a CronJob next runs."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from donegate.core.objects import Obj, dig
from donegate.k8s.fields import created, parse_time

_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_ZONE_PREFIX = re.compile(r"(?:CRON_)?TZ=(\S+)\s+(.*)")
_EVERY = re.compile(r"@every (?=\d)(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?")


def next_run(cron_job: Obj, after: datetime) -> datetime | None:
    """Returns the first run after this time that has not been started, or None if that is not known."""
    last = max(created(cron_job), parse_time(dig(cron_job, "status", "lastScheduleTime")))
    schedule = dig(cron_job, "spec", "schedule", default="").strip()
    zone = dig(cron_job, "spec", "timeZone")
    if prefixed := _ZONE_PREFIX.fullmatch(schedule):
        zone, schedule = prefixed.groups()
    if every := _EVERY.fullmatch(schedule):
        hours, minutes, seconds = (int(part or 0) for part in every.groups())
        return max(after, last + timedelta(hours=hours, minutes=minutes, seconds=seconds))
    # Few commands need it.
    from cronsim import CronSim, CronSimError

    try:
        # With no zone, the controller manager's applies, and that is UTC nearly everywhere.
        start = max(after, last).astimezone(ZoneInfo(zone) if zone else UTC)
        return next(CronSim(_for_cronsim(_MACROS.get(schedule, schedule)), start)).astimezone(UTC)
    except CronSimError, StopIteration, ValueError, ZoneInfoNotFoundError:
        return None


def _for_cronsim(schedule: str) -> str:
    minute, hour, day, month, weekday = schedule.replace("?", "*").split()
    # To Kubernetes `*/2` restricts the days, so the two day fields are alternatives. To cronsim it does not.
    day, weekday = re.sub(r"^\*/(?!1$)", "1-31/", day), re.sub(r"^\*/(?!1$)", "0-6/", weekday)
    # With a field for seconds, cronsim skips a time that daylight saving skips, as Kubernetes does.
    return f"0 {minute} {hour} {day} {month} {weekday}"
