"""Tells the cluster's time, from the Date header of the API server's responses."""

from collections.abc import Callable
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime

from donegate.core import clock

_RESOLUTION = timedelta(seconds=1)


class ClusterClock:
    """The local clock, corrected by no more than the responses require."""

    def __init__(self, local: Callable[[], datetime] = clock.now) -> None:
        self.local = local
        self._offset = timedelta()

    def now(self) -> datetime:
        return self.local() + self._offset

    def observe(self, date: str, sent: datetime) -> None:
        """Learns from a response that has just arrived. `sent` is the local time of its request."""
        try:
            stamp = parsedate_to_datetime(date)
        except ValueError:
            return
        if stamp.tzinfo:
            # The server read its clock at some moment of the request, and dropped the fraction of a second.
            lowest, highest = stamp - self.local(), stamp + _RESOLUTION - sent
            self._offset = min(max(self._offset, lowest), highest)
