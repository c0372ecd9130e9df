"""The data model of the `reach` check."""

from ipaddress import ip_network
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from donegate.core.objects import Data


class Peer(Data):
    """One end of a connection: pods, or addresses outside the cluster."""

    namespace: str | None = None
    selector: str | None = Field(None, description="Labels of pods; without it, any pod of the namespace")
    ip: str | None = Field(None, description="An address or CIDR block outside the cluster, instead of pods")

    @field_validator("ip")
    @classmethod
    def _is_an_address(cls, ip: str | None) -> str | None:
        if ip is not None:
            ip_network(ip, strict=False)
        return ip

    @model_validator(mode="after")
    def _pods_or_addresses(self) -> Self:
        if self.ip and (self.namespace or self.selector):
            raise ValueError("give either ip, or namespace and selector")
        return self

    def in_namespace(self, namespace: str) -> Self:
        return self if self.ip or self.namespace else self.model_copy(update={"namespace": namespace})

    def __str__(self) -> str:
        pods = f"pods {self.selector}" if self.selector else "pods"
        return self.ip or f"{pods} in {self.namespace}"


class Reach(Data):
    """The NetworkPolicies, taken together, allow or deny a connection. The network plugin is not tested."""

    type: Literal["reach"] = "reach"
    namespace: str | None = Field(None, description="The default for both ends")
    source: Peer | None = Field(None, alias="from")
    only_from: tuple[str, ...] | None = Field(
        None, description="Instead of from: these namespaces may connect, and nothing else may"
    )
    to: Peer
    port: int | str | None = Field(None, description="The pod's port, by number or name; without it, any")
    protocol: Literal["TCP", "UDP", "SCTP"] | None = Field(
        None, description="TCP where a port is given, otherwise any"
    )
    allowed: bool = True

    @field_validator("port")
    @classmethod
    def _is_a_port(cls, port: int | str | None) -> int | str | None:
        if isinstance(port, str) and port.isdecimal():
            port = int(port)
        if port == "" or (isinstance(port, int) and not 1 <= port <= 65535):
            raise ValueError("a port is a name, or a number from 1 to 65535")
        return port

    @model_validator(mode="after")
    def _fields_are_consistent(self) -> Self:
        if (self.source is None) == (self.only_from is None):
            raise ValueError("give either from or only_from")
        if self.only_from is not None and not self.allowed:
            raise ValueError("only_from already says what is denied: leave out allowed")
        if self.to.ip and (self.source is None or self.source.ip):
            raise ValueError("a connection to an ip must come from pods")
        if self.to.ip and isinstance(self.port, str):
            raise ValueError("an ip has no named ports: give a number")
        return self

    def in_namespace(self, namespace: str) -> Self:
        """Fills in every namespace that was left out."""
        own = self.namespace or namespace
        source = self.source and self.source.in_namespace(own)
        return self.model_copy(update={"namespace": own, "source": source, "to": self.to.in_namespace(own)})
