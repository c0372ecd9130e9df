"""GET requests to applications: through the API server's Service proxy, or to a configured address.

The answers are not masked: `Reader` does that.
"""

import asyncio
from collections.abc import Mapping
from urllib.parse import parse_qsl, quote, unquote

import aiohttp
from yarl import URL

from donegate.cluster.api import Api, status_in, unreachable
from donegate.cluster.errors import Invalid, error_for
from donegate.cluster.proxies import environment_proxy
from donegate.core.masking import mask_text
from donegate.core.objects import dig
from donegate.errors import BadInput
from donegate.k8s.kinds import SERVICE

LARGEST_ANSWER = 16 << 20
_SECONDS = 30


async def proxy_get(
    api: Api,
    namespace: str,
    service: str,
    port: int | str | None,
    path: str,
    params: Mapping[str, str],
    scheme: str,
) -> tuple[int, str]:
    path, _, query = path.partition("?")
    path = unquote(path)
    if ".." in path.split("/"):
        raise BadInput(f"The path {path!r} must not contain '..'")
    target = SERVICE.path(namespace, f"{scheme or 'http'}:{service}:{port or ''}")
    async with api.open(
        "GET",
        f"{target}/proxy/{quote(path.lstrip('/'))}",
        params={**dict(parse_qsl(query, keep_blank_values=True)), **params},
        accept="*/*",
        silence=_SECONDS,
    ) as response:
        status, text = await _answer(response)
    # The API server's own refusal must not pass for the application's 401, 403 or 404.
    refusal = status_in(text) if status in (401, 403, 404) else {}
    if refusal and (status == 401 or dig(refusal, "details", "kind") in ("services", "endpoints")):
        raise error_for(status, refusal.get("message", ""))
    return status, text


async def fetch(address: str, params: Mapping[str, str]) -> tuple[int, str]:
    try:
        url = URL(address).update_query(params)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise BadInput(f"{mask_text(address)!r} is not an http or https address")
    try:
        async with aiohttp.request(
            "GET",
            url,
            allow_redirects=False,
            proxy=environment_proxy(url.scheme, url.host),
            timeout=aiohttp.ClientTimeout(total=_SECONDS),
        ) as response:
            return await _answer(response)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise unreachable(address, error) from None


async def _answer(response: aiohttp.ClientResponse) -> tuple[int, str]:
    body = bytearray()
    async with asyncio.timeout(_SECONDS):
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > LARGEST_ANSWER:
                raise Invalid(f"The answer is larger than {LARGEST_ANSWER >> 20} MB", 413)
    return response.status, body.decode(errors="replace")
