"""Checks each request before its body is read: Host, Origin, token, role and size."""

from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from donegate.errors import DonegateError, Refused
from donegate.goal.commands import MAX_UPLOAD
from donegate.settings import Settings
from donegate_web.errors import response_to
from donegate_web.tokens import Role, Tokens

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "strict-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_TOO_LARGE = f"the request is larger than the limit of {MAX_UPLOAD >> 20} MB"


@dataclass(frozen=True)
class Person:
    role: Role
    name: str
    # With a proxy in front, nobody chooses the name that their commands are logged under.
    name_is_fixed: bool

    def logged_name(self, claimed: str | None) -> str:
        return self.name if self.name_is_fixed else claimed or self.name


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, tokens: Tokens) -> None:
        self._app, self._settings, self._tokens = app, settings, tokens
        self._public = {_hostname(host) for host in settings.web_allowed_hosts} - {None}
        self._hosts = self._public | {"localhost", "127.0.0.1", "::1", settings.web_host.lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        # The page's own files hold no data. It needs them to ask for a token.
        is_page = scope["path"] == "/" or scope["path"].startswith("/static/")

        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                MutableHeaders(scope=message).update(_HEADERS | {"Cache-Control": caching})
            await send(message)

        app = self._app
        try:
            # Probes call a pod by its address.
            if scope["path"] != "/healthz":
                self._check_host_and_origin(request)
                if not is_page:
                    request.state.person = self._person(request)
            if int(request.headers.get("content-length", 0)) > MAX_UPLOAD:
                raise Refused(_TOO_LARGE, code="too_large")
        except DonegateError as error:
            app = response_to(error)
        await app(scope, _limited(receive), send_hardened)

    def _check_host_and_origin(self, request: Request) -> None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if _hostname(host) not in self._hosts:
            raise Refused("this host name is not in DONEGATE_WEB_ALLOWED_HOSTS", code="forbidden")
        # A proxy may have rewritten Host.
        own = {f"http://{host}", f"https://{host}", *(f"https://{name}" for name in self._public)}
        if origin is not None and origin.lower() not in own:
            raise Refused("pages of other sites may not use this API", code="forbidden")

    def _person(self, request: Request) -> Person:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        # No cookie: a browser would send it to every other port of localhost.
        token = token.strip() if scheme.lower() == "bearer" else request.query_params.get("token", "")
        if not (role := self._tokens.role_of(token)):
            raise Refused("a valid token is needed: open the link that donegate printed", code="unauthorized")
        reads = request.method in ("GET", "HEAD")
        if role == "viewer" and not reads:
            raise Refused("a viewer may only read; this needs the approver token", code="forbidden")
        name = self._name_from_proxy(request, required=not reads)
        return Person(role, name or role, name_is_fixed=bool(self._settings.web_trusted_proxies))

    def _name_from_proxy(self, request: Request, *, required: bool) -> str | None:
        proxies, header = self._settings.web_trusted_proxies, self._settings.web_name_header
        if not (request.client and any(ip_address(request.client.host) in proxy for proxy in proxies)):
            return None
        # With two headers, one came from the caller and may be forged.
        names = request.headers.getlist(header)
        if len(names) == 1 and names[0]:
            return names[0].encode("latin-1").decode(errors="replace")
        if required:
            raise Refused(f"the proxy must name the person in one {header} header", code="forbidden")
        return None


def _hostname(host: str) -> str | None:
    try:
        return urlsplit(host if "://" in host else f"//{host}").hostname
    except ValueError:
        return None


def _limited(receive: Receive) -> Receive:
    """Enforces the size limit while reading, because a chunked body declares no length."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_UPLOAD:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counted
