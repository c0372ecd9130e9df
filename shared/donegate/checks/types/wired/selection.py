"""Checks that selectors and ports match something, and names the closest match if they do not."""

from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from itertools import islice

from donegate.checks.pod_sources import POD_TEMPLATE_PATHS, PodSource, Port, pod_sources, ports_of
from donegate.checks.scan import MAX_COMPARED, Scan, name_of, only
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.fields import controller
from donegate.k8s.selectors import format_selector, selects

# `wbe` is this similar to `web`, and `kube-proxy` is less similar to `kube-dns`.
_TYPO_CUTOFF = 0.65


class SelectedPods:
    """The pods and pod templates that a selector matches. They are read lazily."""

    def __init__(self, scan: Scan, selector: Obj, namespaces: Iterable[str | None] = ()) -> None:
        self.scan = scan
        self.selector = selector
        self.namespaces = list(namespaces) or [scan.namespace]

    def __iter__(self) -> Iterator[PodSource]:
        for namespace in self.namespaces:
            yield from pod_sources(self.scan.cluster, namespace, self.selector)

    def require(self, at: FieldPath) -> bool:
        """Returns whether any pod matches, and reports it if not. An empty selector is never reported."""
        if any(self):
            return True
        if text := format_selector(self.selector):
            everything = SelectedPods(self.scan, {}, self.namespaces)
            near = nearest(self.selector, ((pod.title, pod.labels) for pod in everything))
            self.scan.not_found("wired/pod-selector", at, f"pods labelled {text}", near)
        return False

    def was_meant_for_a_workload(self, fits: Callable[[PodSource], bool] = lambda _: False) -> bool:
        """Returns whether a selector that matches nothing is probably a mistake.

        It is if a workload has the scanned object's name, has nearly these labels, or `fits`,
        and if pods of an older template have the labels.
        """
        if self.scan.find("Pod", self.scan.namespace, self.selector):
            return True
        wanted = FieldPath(self.selector)["matchLabels"].mapping
        for workload in workloads_in(self.scan):
            pod = PodSource.of(workload)
            if name_of(workload) == self.scan.ref.name or _nearly_has(pod.labels, wanted) or fits(pod):
                return True
        return False

    def declared_as(self, at: FieldPath) -> Iterator[Port]:
        """Yields the container ports that have the name or the number in this field."""
        return (port for pod in self for port in pod.ports if at.value in (port.name, port.number))

    def require_port(self, at: FieldPath, protocol: str | None = None) -> None:
        """Reports a port that no container declares."""
        if not any(protocol in (None, port.protocol) for port in self.declared_as(at)):
            kind = "container port" if protocol in (None, "TCP") else f"{protocol} container port"
            wanted = f"a {kind} {'named ' if isinstance(at.value, str) else ''}{at.text}"
            self.scan.report("wired/container-port", at, wanted, self.describe_ports())

    def describe_ports(self) -> str:
        pods = list(islice(self, 20))
        return f"{only(port for pod in pods for port in pod.ports)} in {pods[0].title}"


def workloads_in(scan: Scan) -> Iterator[Obj]:
    """Yields the namespace's workloads and bare pods, without those that another workload made."""
    for api_version, kind in POD_TEMPLATE_PATHS:
        group = api_version.rpartition("/")[0]
        for workload in scan.installed(f"{kind}.{group}".rstrip("."), scan.namespace):
            owner = controller(workload)
            if (owner.get("apiVersion"), owner.get("kind")) not in POD_TEMPLATE_PATHS:
                yield workload


def _nearly_has(labels: Obj, wanted: Obj) -> bool:
    """Returns whether labels differ from the wanted ones only by typos, renamed keys and missing keys."""
    present = {key: value for key, value in wanted.items() if key in labels}
    if not all(_is_alike(str(labels[key]), str(value)) for key, value in present.items()):
        return False
    return bool(present) or any(value in labels.values() for value in wanted.values())


def _is_alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one, other).ratio() >= _TYPO_CUTOFF


def nearest(selector: Obj, candidates: Iterable[tuple[str, Obj]]) -> str:
    """Describes the candidate whose labels are closest to the selector."""
    wanted = FieldPath(selector)["matchLabels"].mapping
    text = format_selector(selector)

    def relevant(labels: Obj) -> str:
        alike = {key: value for key, value in labels.items() if key in wanted or value in wanted.values()}
        return format_selector({"matchLabels": alike or dict(islice(labels.items(), 4))})

    described = [(title, relevant(labels)) for title, labels in islice(candidates, MAX_COMPARED)]
    if not described:
        return ""
    title, labels = max(described, key=lambda pair: SequenceMatcher(None, text, pair[1]).quick_ratio())
    return f"; the nearest is {title}, with {labels or 'no labels'}"


def serves(service: Obj, labels: Obj) -> bool:
    """Returns whether the Service selects pods with these labels. Without a selector, it selects none."""
    selector = dig(service, "spec", "selector")
    return bool(selector) and selects({"matchLabels": selector}, labels)


def service_ports(service: Obj) -> list[Port]:
    return ports_of(FieldPath(service).at("spec.ports"), "port")


def require_service_port(scan: Scan, name: FieldPath, port: FieldPath, namespace: str = "") -> None:
    service = scan.require(name, "Service", namespace)
    if service is None or not port:
        return
    ports = service_ports(service)
    # An ExternalName is only a DNS record: any port number passes through.
    if service["spec"].get("type") == "ExternalName" and isinstance(port.value, int):
        return
    if not any(port.value in (known.name, known.number) for known in ports):
        scan.report("wired/service-port", port, f"port {port.text} on Service {name.text}", only(ports))
