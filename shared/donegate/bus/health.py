"""Interprets the NATS server's health check, which is the only place where it reports a failed write.

After a write error such as a full disk, the server answers no write to that stream until it is restarted.
"""

import errno
import os

from donegate.errors import Unavailable

HEALTH = "$SYS.REQ.SERVER.PING.HEALTHZ"
# The server gives no error number, only the operating system's text for it.
_OUT_OF_SPACE = (os.strerror(errno.ENOSPC).lower(), "quota exceeded")


class StorageFull(Unavailable):
    code = "storage_full"


def is_out_of_space(problem: str) -> bool:
    return any(text in problem.lower() for text in _OUT_OF_SPACE)
