"""Applies HTTPS_PROXY and NO_PROXY as kubectl does: loopback is direct, and CIDR ranges match."""

from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from urllib.request import getproxies, proxy_bypass


@cache
def environment_proxy(scheme: str, host: str) -> str | None:
    proxies = getproxies()
    if scheme not in proxies or host == "localhost" or proxy_bypass(host):
        return None
    for direct in ("127.0.0.0/8", "::1", *proxies.get("no", "").split(",")):
        with suppress(ValueError):
            if ip_address(host) in ip_network(direct.strip(), strict=False):
                return None
    return proxies[scheme]
