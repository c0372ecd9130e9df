"""Selectors and ports that must find something, with the nearest miss named where they do not."""

from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from itertools import islice

from donegate.checks.inspection import MAX_COMPARED, Inspection, name_of, only
from donegate.checks.pod_sources import PodSource, Port, pod_sources, ports_of
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import format_selector, selects


class SelectedPods:
    """What a selector selects, read only as far as each question needs."""

    def __init__(self, look: Inspection, selector: Obj, namespaces: Iterable[str | None] = ()) -> None:
        self.look = look
        self.selector = selector
        self.namespaces = list(namespaces) or [look.namespace]

    def __iter__(self) -> Iterator[PodSource]:
        for namespace in self.namespaces:
            yield from pod_sources(self.look.world, namespace, self.selector)

    def require(self, at: FieldPath) -> bool:
        """Whether there are any. An empty selector also means future pods, so it may find none."""
        if any(self):
            return True
        if text := format_selector(self.selector):
            everything = SelectedPods(self.look, {}, self.namespaces)
            near = nearest(self.selector, ((pod.title, pod.labels) for pod in everything))
            self.look.fault(at, f"pods labelled {text}", f"no such pod or pod template{near}")
        return False

    def declare(self, fits: Callable[[Port], bool]) -> bool:
        return any(fits(port) for pod in self for port in pod.ports)

    def require_port(self, at: FieldPath, protocol: str | None = None) -> None:
        """A port that works only if a container declares it."""
        if not self.declare(lambda port: is_called(port, at) and protocol in (None, port.protocol)):
            kind = "container port" if protocol in (None, "TCP") else f"{protocol} container port"
            wanted = f"a {kind} {'named ' if isinstance(at.value, str) else ''}{at.text}"
            self.look.fault(at, wanted, self.describe_ports())

    def describe_ports(self) -> str:
        pods = list(islice(self, 20))
        return f"{only(port for pod in pods for port in pod.ports)} in {pods[0].title}"


def is_called(port: Port, at: FieldPath) -> bool:
    return at.value in (port.name, port.number)


def nearest(selector: Obj, candidates: Iterable[tuple[str, Obj]]) -> str:
    """Names the candidate whose labels come closest, and those labels."""
    wanted = FieldPath(selector)["matchLabels"].mapping
    text = format_selector(selector)

    def telling(labels: Obj) -> str:
        alike = {key: value for key, value in labels.items() if key in wanted or value in wanted.values()}
        return format_selector({"matchLabels": alike or dict(islice(labels.items(), 4))})

    described = [(title, telling(labels)) for title, labels in islice(candidates, MAX_COMPARED)]
    if not described:
        return ""
    title, labels = max(described, key=lambda pair: SequenceMatcher(None, text, pair[1]).quick_ratio())
    return f"; the nearest is {title}, with {labels or 'no labels'}"


def serves(service: Obj, labels: Obj) -> bool:
    """A Service without a selector takes no pods."""
    selector = dig(service, "spec", "selector")
    return bool(selector) and selects({"matchLabels": selector}, labels)


def service_ports(service: Obj) -> list[Port]:
    return ports_of(FieldPath(service).at("spec.ports"), "port")


def need_service_port(
    look: Inspection, name: FieldPath, port: FieldPath, namespace: str | None = None
) -> None:
    service = look.need(name, "Service", namespace)
    if service is None or not port:
        return
    ports = service_ports(service)
    # An ExternalName is only a DNS record: any port number passes through.
    if service["spec"].get("type") == "ExternalName" and isinstance(port.value, int):
        return
    if not any(is_called(candidate, port) for candidate in ports):
        look.fault(port, f"port {port.text} on Service {name_of(service)}", only(ports))
