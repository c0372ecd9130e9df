from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)


def until(moment: datetime) -> float:
    """Seconds from now; negative once it has passed."""
    return (moment - now()).total_seconds()
