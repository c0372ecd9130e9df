"""Which protocol and which paths the `requests` check chooses."""

import pytest

from donegate.checks.http_paths import is_safe, logged_gets
from donegate.checks.types.requests.protocols import declared_protocol
from donegate.checks.types.requests.routes import proxied_paths, routes_to
from donegate.k8s.field_path import FieldPath
from tests.verify.support import k8s_object


@pytest.mark.parametrize(
    ("port", "target", "container", "expected"),
    [
        ({"name": "http-metrics"}, 9121, {}, "http"),
        ({"name": "tcp-redis"}, 7000, {}, "redis"),
        ({"name": "http"}, 3306, {}, "tcp"),
        ({"name": "http"}, 7000, {"image": "docker.io/library/memcached:1.6"}, "tcp"),
        ({"name": "http", "appProtocol": "tcp"}, 8080, {}, "tcp"),
        ({"appProtocol": "kubernetes.io/h2c"}, 8080, {}, "tcp"),
        ({"name": "https"}, 8080, {"ports": [{"name": "http", "containerPort": 8080}]}, "http"),
        ({}, 7000, {"livenessProbe": {"grpc": {"port": 7000}}}, "grpc"),
        ({}, 7000, {"readinessProbe": {"httpGet": {"port": 7000, "scheme": "HTTPS"}}}, "https"),
        ({}, 7000, {"readinessProbe": {"httpGet": {"port": 7001}}}, None),
    ],
)
def test_the_protocol_of_a_port(port, target, container, expected):
    assert declared_protocol(FieldPath(port), target, FieldPath(container)) == expected


@pytest.mark.parametrize(
    "path",
    [
        *("/logout", "/sign-out", "/users/7/deleteAll", "/-/quit", "/quitquitquit", "/actuator/shutdown"),
        *("/%6cogout", "/a?b", "/a/%2e%2e/b", "/a/%252e", "//host", "/a\r\nb", "/t/0123456789abcdef0123"),
    ],
)
def test_actions_tokens_and_odd_paths_are_not_requested(path):
    assert not is_safe(path)


@pytest.mark.parametrize("path", ["/", "/about", "/api/v1/orders/7", "/settings", "/js/app.3f2a1b9c.js"])
def test_ordinary_paths_are_requested(path):
    assert is_safe(path)


@pytest.mark.parametrize(
    "line",
    [
        '10.0.0.1 - - [09/Jan/2027:14:27:11 +0000] "GET /a HTTP/1.1" 200 18 "-" "curl"',
        "INFO GET /a 200",
        "GET /a -> 200 in 3ms",
        "level=info method=GET path=/a status=200",
        '{"status_code": 200, "request_uri": "/a", "request_method": "GET"}',
    ],
)
def test_gets_are_found_in_access_logs(line):
    assert logged_gets(f'"POST /b HTTP/1.1" 200\n{line}') == {"/a": [200]}


@pytest.mark.parametrize(
    "settings",
    [
        "location ~ /b$ { }\nlocation ^~ /a { }",
        'ProxyPass "/a" "http://x"',
        "  handle_path /a* {",
        "acl a path_beg -i /a",
        'match: {prefix: "/a"}',
        "rule: PathPrefix(`/a`)",
    ],
)
def test_prefixes_are_found_in_proxy_settings(settings):
    assert proxied_paths(settings) == ["/a"]


def test_an_http_route_gives_only_paths_that_a_get_reaches_unchanged():
    backend = {"backendRefs": [{"name": "web", "port": 80}]}
    rewrite = [{"urlRewrite": {"path": {"replacePrefixMatch": "/"}}}]
    rules = [
        backend | {"matches": [{"path": {"value": "/a"}}, {"path": {"value": "/b"}, "method": "POST"}]},
        backend | {"matches": [{"path": {"value": "/c"}}], "filters": rewrite},
        {"backendRefs": [{"name": "other", "port": 80}]},
    ]

    class Cluster:
        def find(self, kind, namespace):
            return [k8s_object("HTTPRoute", "shop", spec={"rules": rules})] if "HTTPRoute" in kind else []

    assert [route.path for route in routes_to(k8s_object("Service", "web"), Cluster())] == ["/a", None, None]
