"""Answers a RequestsProbe: sends one round of requests to one port of a pod."""

from contextlib import suppress
from typing import TYPE_CHECKING

from donegate.checks.http_paths import is_safe, is_server_error, logged_gets
from donegate.checks.port_probe import Exchange, PortReply, RequestsProbe
from donegate.checks.results import shorten
from donegate.cluster.pod_ports.client import PortClient
from donegate.cluster.pod_ports.errors import NoAnswer, NotReached, PortClosed
from donegate.errors import DonegateError
from donegate.verify.http_round import HttpRound

if TYPE_CHECKING:
    from donegate.cluster.reader import Reader

_REQUESTS = {"redis": "PING", "postgres": "startup", "grpc": "health check", "tls": "handshake"}
_ACCESS_LOG_LINES, _LOGGED_PATHS = 500, 8
_CAUSE_LINES = 10


async def send_requests(probe: RequestsProbe, reader: Reader, previous: PortReply | None) -> PortReply:
    async with reader.port(probe.namespace, probe.pod, probe.port) as client:
        if probe.protocol in ("http", "https"):
            logged = await _logged_paths(probe, reader)
            reply = await HttpRound(probe, client, previous).run(logged)
        else:
            reply = await _other_protocol(probe, client, previous)
        reply = reply._replace(obstacle=client.masked(reply.obstacle))
    if previous and reply.obstacle:
        # A failure stands until its request is seen to succeed, so that a network fault cannot pass it.
        sent = {exchange.request for exchange in reply.exchanges}
        standing = (one for one in previous.exchanges if one.is_failing and one.request not in sent)
        reply = reply._replace(exchanges=(*reply.exchanges, *standing))
    if probe.state(reply) == "refused" or any(exchange.is_failing for exchange in reply.exchanges):
        lines = (await _log(probe, reader, 10 * _CAUSE_LINES)).splitlines()
        lines = [line for line in lines if "kube-probe/" not in line]
        # Each repeated request logs the same lines again.
        distinct = list(dict.fromkeys(line for line in reversed(lines) if line.strip()))[:_CAUSE_LINES]
        return reply._replace(log="\n".join(f"log: {shorten(line)}" for line in reversed(distinct)))
    return reply


async def _other_protocol(probe: RequestsProbe, client: PortClient, previous: PortReply | None) -> PortReply:
    reply, obstacles = PortReply(), []
    if previous and probe.state(previous) == "open":
        # Many servers log a handshake that they did not expect, so it is sent only once.
        reply = PortReply(pod_ip=previous.pod_ip)
    elif not probe.is_probed:
        try:
            reply = PortReply(pod_ip=await client.dial())
        except NotReached as error:
            obstacles.append(str(error))
    try:
        if probe.protocol != "tcp":
            answer = await client.ask(probe.protocol, probe.name)
            exchange = Exchange(_REQUESTS[probe.protocol], answer.text, failures=int(not answer.is_serving))
            reply = reply._replace(loopback="open", exchanges=(exchange,))
        elif probe.state(reply) != "open":
            reply = reply._replace(loopback=await client.connect())
    except PortClosed:
        reply = reply._replace(loopback="refused")
    except NoAnswer as error:
        reply = reply._replace(loopback="open")
        obstacles.append(f"it accepts connections, but did not answer as {probe.protocol}: {error}")
    except NotReached as error:
        obstacles.append(str(error))
    return reply._replace(obstacle="; ".join(obstacles))


async def _logged_paths(probe: RequestsProbe, reader: Reader) -> list[str]:
    """Returns the most requested paths that succeeded, or those that always failed."""
    if not probe.from_log:
        return []
    gets = logged_gets(await _log(probe, reader, _ACCESS_LOG_LINES))
    if probe.from_log == "failed":
        paths = [path for path, statuses in gets.items() if all(map(is_server_error, statuses))]
    else:
        paths = [path for path, statuses in gets.items() if any(status < 400 for status in statuses)]
    return sorted(filter(is_safe, paths), key=lambda path: -len(gets[path]))[:_LOGGED_PATHS]


async def _log(probe: RequestsProbe, reader: Reader, lines: int) -> str:
    with suppress(DonegateError):
        return await reader.logs(
            probe.namespace,
            probe.pod,
            container=probe.container,
            previous=False,
            tail_lines=lines,
            limit_bytes=1 << 18,
        )
    return ""
