"""Finds the URL of the running bus."""

from donegate.errors import BadInput, Refused, Unavailable
from donegate.settings import Settings
from donegate_local import home
from donegate_local.nats_server import Access


async def running_url(settings: Settings, user: str) -> str:
    if settings.nats_url:
        return settings.nats_url
    if not await home.running_stack(settings.home):
        raise Unavailable("no stack is running: start one with `donegate up`, or set DONEGATE_NATS_URL")
    return local_url(settings, user)


def local_url(settings: Settings, user: str) -> str:
    access = Access.read(settings.home / "nats")
    if access is None:
        raise Refused("the running stack uses a NATS server of its own: set DONEGATE_NATS_URL as it does")
    if user not in access.passwords:
        raise BadInput(f"the running stack has no user {user}; it has {', '.join(access.passwords)}")
    return access.url(user)
