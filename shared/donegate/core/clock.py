"""The current time, in UTC."""

from datetime import UTC, datetime

PROCESS_START = datetime.now(UTC)


def now() -> datetime:
    return datetime.now(UTC)


def until(moment: datetime) -> float:
    """Returns the seconds until that time. The result is negative once it has passed."""
    return (moment - now()).total_seconds()
