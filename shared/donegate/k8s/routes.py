"""Reads the backends of Ingresses and Gateway API routes."""

from donegate.core.objects import Obj
from donegate.k8s.field_path import FieldPath
from donegate.k8s.fields import namespace_of

ROUTE_KINDS = ("Ingress", "HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute")


def backends_of(route: Obj) -> list[tuple[str, str]]:
    """Returns the namespace and name of each Service that gets traffic from the route."""
    spec, own = FieldPath(route)["spec"], namespace_of(route)
    paths = (path for rule in spec["rules"] for path in rule.at("http.paths"))
    backends = (spec["defaultBackend"], *(path["backend"] for path in paths))
    found = [(own, backend.at("service.name").text) for backend in backends]
    found += [
        (reference["namespace"].text or own, reference["name"].text)
        for rule in spec["rules"]
        for reference in rule["backendRefs"]
        if reference["kind"].text in ("", "Service") and reference["weight"].value != 0
    ]
    return [backend for backend in dict.fromkeys(found) if backend[1]]
