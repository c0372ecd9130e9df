"""Decides which protocol a port speaks. If nothing says so, it is plain TCP."""

import re

from donegate.checks.port_probe import Protocol
from donegate.k8s.field_path import FieldPath

# In order of priority, for names such as `tcp-redis`, `grpc-web` and `https-metrics`.
_WORDS: tuple[tuple[Protocol, str], ...] = (
    ("https", "https wss websecure"),
    ("grpc", "grpc grpcs"),
    ("http", "http ws metrics"),
    ("redis", "redis valkey sentinel"),
    ("postgres", "postgres postgresql pg pgsql psql pgbouncer"),
    ("tls", "tls ssl amqps mqtts ldaps"),
    (
        "tcp",
        "tcp h2c http2 mysql mariadb mongo mongodb memcache memcached amqp mqtt kafka nats smtp ldap ssh",
    ),
    ("tcp", "dns ftp sftp gossip raft peer cluster syslog statsd thrift rpc"),
    ("http", "web www ui rest dashboard health healthz"),
)
_NOT_HTTP_NUMBERS: dict[int, Protocol] = {
    **dict.fromkeys((21, 22, 25, 53, 110, 143, 389, 514, 587, 1025, 1433, 1521, 1883, 2181, 2888), "tcp"),
    **dict.fromkeys((3306, 3888, 4222, 4369, 5672, 9042, 9092, 9300, 11211, 16379, 25672, 27017), "tcp"),
    **dict.fromkeys((465, 636, 993, 995, 5671, 8883), "tls"),
    6379: "redis",
    26379: "redis",
    5432: "postgres",
    6432: "postgres",
    4317: "grpc",
    50051: "grpc",
}
_HTTP_NUMBERS: dict[int, Protocol] = {
    **dict.fromkeys((80, 3000, 5000, 8000, 8080, 8081, 8088, 8888, 9090, 9200), "http"),
    **dict.fromkeys((443, 8443, 9443), "https"),
}
_IMAGES: dict[str, Protocol] = {
    **dict.fromkeys(("redis", "valkey", "keydb"), "redis"),
    **dict.fromkeys(("postgres", "postgresql", "postgis", "pgbouncer"), "postgres"),
    **dict.fromkeys(("mysql", "mariadb", "mongo", "mongodb", "memcached", "kafka", "zookeeper"), "tcp"),
}
_WEB_IMAGES = ("nginx", "nginx-unprivileged", "httpd", "caddy")


def declared_protocol(port: FieldPath, target: int, container: FieldPath) -> Protocol | None:
    """Returns what the container's probes, the port's names or a well-known server say."""
    for handler, kind in probes_on(container, target):
        if kind != "tcpSocket":
            scheme: Protocol = "https" if handler["scheme"].text == "HTTPS" else "http"
            return "grpc" if kind == "grpc" else scheme
    if port["appProtocol"]:
        return _by_name(port["appProtocol"].text) or "tcp"
    # Chart templates call every port `http`, so a database's number or image counts for more.
    if target in _NOT_HTTP_NUMBERS and _by_name(_name_of(target, container)) != "tls":
        return _NOT_HTTP_NUMBERS[target]
    by_image = _IMAGES.get(_image(container))
    if by_image and len(list(container["ports"])) <= 1:
        return by_image
    by_name = _by_name(_name_of(target, container)) or _by_name(port["name"].text)
    return by_name or _NOT_HTTP_NUMBERS.get(port["port"].value) or ("tcp" if by_image else None)


def likely_protocol(port: FieldPath, target: int, container: FieldPath) -> Protocol | None:
    by_number = _HTTP_NUMBERS.get(target) or _HTTP_NUMBERS.get(port["port"].value)
    return by_number or ("http" if _image(container) in _WEB_IMAGES else None)


def probes_on(container: FieldPath, target: int, *probes: str) -> list[tuple[FieldPath, str]]:
    """Returns the handlers of the container's probes that connect to this port, with their kind."""
    return [
        (handler, kind)
        for probe in probes or ("readinessProbe", "livenessProbe", "startupProbe")
        for kind in ("httpGet", "grpc", "tcpSocket")
        if (handler := container[probe][kind])
        and not handler["host"]
        and handler["port"].value in (target, _name_of(target, container) or target)
    ]


def _by_name(name: str) -> Protocol | None:
    words = set(re.split(r"[^a-z0-9]+", name.lower()))
    return next((protocol for protocol, known in _WORDS if not words.isdisjoint(known.split())), None)


def _name_of(target: int, container: FieldPath) -> str:
    return next((one["name"].text for one in container["ports"] if one["containerPort"].value == target), "")


def is_prometheus(container: FieldPath) -> bool:
    return _image(container) == "prometheus"


def _image(container: FieldPath) -> str:
    return re.split(r"[:@]", container["image"].text.rpartition("/")[2])[0]
