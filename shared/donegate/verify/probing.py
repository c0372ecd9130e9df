"""How each question is put to the cluster."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from donegate.checks.cluster_view import Unreadable
from donegate.checks.probes import (
    AccessReviewProbe,
    HelmRevisionsProbe,
    HttpProbe,
    LogProbe,
    LogSearch,
    PortProbe,
    Probe,
    UrlProbe,
)
from donegate.checks.results import shorten
from donegate.core.concurrency import gather_limited
from donegate.core.masking.search import may_be_hidden, visible
from donegate.k8s.kinds import SECRET
from donegate.verify.cel_process import CEL
from donegate.verify.dump import Dump

if TYPE_CHECKING:
    from donegate.cluster.reader import Reader
    from donegate.verify.feeds import Source

# A refusal comes at once. A server that speaks no HTTP may never answer.
_REFUSAL_SECONDS = 2


async def answer(question: Probe[Any], reader: Source) -> Any:
    if isinstance(question, HelmRevisionsProbe):
        return await reader.list(SECRET, question.namespace, selector=f"owner=helm,name={question.release}")
    if isinstance(reader, Dump):
        raise Unreadable("this check needs a cluster, not a dump")
    match question:
        case LogProbe():
            return await _search(question, reader)
        case HttpProbe(namespace, service, port, path, params, scheme, _, pods):
            return await reader.proxy_get(namespace, service, port, path, dict(params), scheme, pods)
        case PortProbe():
            return await _refuses(question, reader)
        case UrlProbe(url, params):
            return await reader.fetch(url, dict(params))
        case AccessReviewProbe():
            return await reader.can(**asdict(question))
    raise TypeError(f"{question} has no answer")


async def _refuses(question: PortProbe, reader: Reader) -> bool | None:
    answers = await gather_limited(lambda _: _is_refused(question, reader), range(question.tries))
    return True in answers or (None if None in answers else False)


async def _is_refused(question: PortProbe, reader: Reader) -> bool | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_REFUSAL_SECONDS):
            # A TLS greeting asks nothing of the server. Redis would log plain HTTP as an attack.
            where = (question.namespace, question.service, question.port)
            status, text = await reader.proxy_get(*where, scheme="https")
        # The port tells the pod's refusal from that of a tunnel on the way to it.
        refusal = f":{question.target}: connect: connection refused"
        if status == 503 and "error trying to reach service" in text:
            return refusal in text or (None if "dial " in text else False)
        return None if status in (429, 503) else False
    return None


async def _search(question: LogProbe, reader: Reader) -> LogSearch:
    """The whole log is read, a block at a time: a line that must not be there could be anywhere."""
    seen: dict[str, str] = {}
    maybe_hidden: set[str] = set()
    sought = sum(map(bool, (question.contains, question.pattern, question.lacks)))
    last_lines = ""
    since = None if question.since is None else int(question.since)
    blocks = reader.stream_logs(
        question.namespace,
        question.pod,
        container=question.container,
        since_seconds=since,
        keep_prefixes=True,
    )
    async with aclosing(blocks):
        async for block in blocks:
            for what, text in (("contains", question.contains), ("lacks", question.lacks)):
                if not text or what in seen:
                    continue
                if found_in := visible(text, block):
                    seen[what] = _line_around(text, found_in)
                elif may_be_hidden(text, block):
                    maybe_hidden.add(what)
            if question.pattern and "pattern" not in seen and await _has_match(question.pattern, block):
                seen["pattern"] = question.pattern
            last_lines = (last_lines + block)[-200:]
            if "lacks" in seen or len(seen) == sought:
                break
    return LogSearch(seen, last_lines.strip(), frozenset(maybe_hidden))


def _line_around(text: str, block: str) -> str:
    before, _, after = block.partition(text)
    return shorten(before.rpartition("\n")[2][-100:] + text + after.partition("\n")[0])


async def _has_match(pattern: str, block: str) -> bool:
    truth = await CEL.search_async(pattern, block)
    if truth.detail:
        raise Unreadable(f"the pattern cannot be used: {truth.detail}")
    return truth.answer == "true"
