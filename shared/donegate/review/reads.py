"""Makes the reads that a reviewer asks for, within the goal's namespaces."""

from collections.abc import Sequence

from donegate.checks.http_paths import is_safe
from donegate.checks.types.http import one_pod_for_each_set_of_secrets, service_port
from donegate.cluster.http import proxy_failure
from donegate.cluster.reader import Reader
from donegate.core.masking.text import mask_text
from donegate.core.objects import dig
from donegate.errors import BadInput, DonegateError, Unavailable
from donegate.jury.case import EvidenceItem
from donegate.jury.reads import Read, ReadHttp, ReadLogs, ReadObject
from donegate.k8s.kinds import POD, SERVICE
from donegate.k8s.selectors import format_selector
from donegate.review.logs import recent_logs
from donegate.tools.get import as_yaml, get_or_raise

_CHARS = 5000


async def perform(read: Read, reader: Reader, namespaces: Sequence[str]) -> tuple[EvidenceItem, str]:
    """Returns what the reviewer is shown, and a line for the verdict. A failed read is a result too."""
    try:
        if read.namespace not in namespaces:
            raise BadInput(f"only these namespaces may be read: {', '.join(namespaces) or 'none'}")
        await reader.learn_secrets_in(read.namespace)
        result, text = await _read(read, reader)
    except DonegateError as error:
        result = f"could not be read: {error.message}"
        text = f"({result})"
    # Masking comes first, because half of a secret would no longer be recognised.
    text = mask_text(text)
    item = EvidenceItem(label=str(read), text=text[:_CHARS], cut=len(text) > _CHARS)
    return item, f"{read}: {result}"


async def _read(read: Read, reader: Reader) -> tuple[str, str]:
    match read:
        case ReadHttp():
            status, body = await _get(read, reader)
            return f"status {status}", f"status {status}\n{body}"
        case ReadLogs():
            workload = await get_or_raise(reader, await reader.kind(read.kind), read.namespace, read.name)
            return "read", await recent_logs(reader, workload)
        case ReadObject():
            kind = await reader.kind(read.kind)
            if not kind.namespaced:
                raise BadInput(f"a {kind.kind} is not in a namespace")
            if read.name:
                return "read", as_yaml(await get_or_raise(reader, kind, read.namespace, read.name))
            header, *rows = await reader.table(kind, read.namespace)
            return "listed", "\n".join(map("\t".join, [header, *rows])) if rows else "(there are none)"


async def _get(read: ReadHttp, reader: Reader) -> tuple[int, str]:
    if not read.path.startswith("/") or "?" in read.path:
        raise BadInput("the path must start with /, and have no query string")
    if not is_safe(read.path):
        raise BadInput("only a plain path may be requested, and none that looks like an action or a token")
    service = await get_or_raise(reader, SERVICE, read.namespace, read.service)
    selector = dig(service, "spec", "selector")
    # Any other Service may lead out of the namespace.
    if not selector or dig(service, "spec", "type") == "ExternalName":
        raise BadInput("only a Service that selects pods may be requested")
    port = service_port(service, read.port)
    if port is None:
        raise BadInput(f"the Service has no port {read.port}")
    pods = await reader.list(POD, read.namespace, selector=format_selector({"matchLabels": selector}))
    names = one_pod_for_each_set_of_secrets(pods)
    answer = await reader.proxy_get(read.namespace, read.service, port, read.path, None, read.scheme, names)
    if failure := proxy_failure(*answer):
        raise Unavailable(f"the API server's proxy got no answer: {failure}")
    return answer
