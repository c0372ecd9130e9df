"""The `logs` tool: shows the last lines of a pod's log, optionally filtered."""

from collections import deque
from contextlib import aclosing

from pydantic import Field

from donegate.cluster.reader import Reader
from donegate.tools.results import Arguments, outage_as_tool_error, paged, shortened, word_pattern

_WIDTH = 1000


class Logs(Arguments):
    pod: str
    namespace: str | None = None
    container: str | None = None
    previous: bool = False
    grep: str | None = Field(None, description="word|word")
    tail: int = Field(60, ge=1, le=5000)


async def logs(reader: Reader, namespace: str, request: Logs) -> str:
    kept: deque[str] = deque(maxlen=request.tail)
    pattern, total = word_pattern(request.grep or ""), 0
    blocks = reader.stream_logs(
        request.namespace or namespace,
        request.pod,
        container=request.container,
        previous=request.previous,
        # One more than wanted shows whether there is more.
        tail_lines=None if request.grep else request.tail + 1,
    )
    # An unreachable node is something that the model can diagnose.
    with outage_as_tool_error():
        async with aclosing(blocks):
            async for block in blocks:
                for line in block.splitlines() if pattern.search(block) else ():
                    if hit := pattern.search(line):
                        start = max(0, hit.start() - _WIDTH // 2)
                        excerpt = shortened(line[start:], _WIDTH)
                        kept.append(f"…{excerpt}" if start else excerpt)
                        total += 1
    result = paged("\n".join(kept), request.page, newest_first=True)
    counted = f"{total} lines match. " if request.grep else ""
    more = f"These are the last {len(kept)}; raise tail for earlier ones." if total > len(kept) else ""
    return f"{result}\n{counted}{more}".strip()
