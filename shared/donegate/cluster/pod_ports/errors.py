"""The ways in which a request to a pod can end without an answer."""


class NoAnswer(Exception):
    """The connection was closed, or what came back was not in the expected protocol."""


class Silent(NoAnswer):
    """Nothing came back in time."""


class NotTls(NoAnswer):
    """The server answered a TLS handshake with something else."""


class TlsAlert(NoAnswer):
    """The server speaks TLS, and rejected us. Usually it wants a client certificate."""


class PortClosed(Exception):
    """The pod refused the connection."""


class NotReached(Exception):
    """The request did not get to the pod, so it shows nothing about the pod."""


class NotAllowed(NotReached):
    def __init__(self, namespace: str, resource: str, *verbs: str) -> None:
        listed = ", ".join(f'"{verb}"' for verb in verbs)
        rule = f'{{apiGroups: [""], resources: ["{resource}"], verbs: [{listed}]}}'
        super().__init__(f"{resource} is forbidden. Missing from a Role in {namespace}: {rule}")
