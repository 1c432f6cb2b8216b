"""Decides who is answered, before anything else sees a request.

On loopback the danger is another site's page in the user's own browser. It can address the app by
a name of its own that resolves to loopback, or from its own origin, and both are refused. On any
other address the danger is other people, and the token keeps them out.
"""

import ipaddress
import secrets
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from warmer.web.refusals import Refusal
from warmer.web.uploads import MAX_BYTES

_MAX_JSON_BYTES = 4 * 2**20
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Guard:
    """ASGI middleware. With no ``token``, a request must be addressed to loopback."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            answer = self._check(Request(scope)) or self._app
        except Refusal as refusal:
            answer = JSONResponse({"detail": str(refusal)}, refusal.status)
        return await answer(scope, receive, send_with_headers)

    def _check(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        if self._token is None and not _is_loopback(host):
            raise Refusal(HTTPStatus.FORBIDDEN, "warmer answers only at localhost or 127.0.0.1.")
        origin = request.headers.get("origin")
        foreign = origin is not None and origin not in (f"http://{host}", f"https://{host}")
        # Browsers send no Origin for a picture, but they do say whose page asks for it.
        embedded = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign or (embedded and request.scope["path"] != "/"):
            raise Refusal(HTTPStatus.FORBIDDEN, "warmer does not answer other sites' pages.")
        welcome = None if self._token is None else _check_token(request, self._token)
        _check_size(request)
        return welcome


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname
        return "@" not in host and (
            name == "localhost" or ipaddress.ip_address(name or "").is_loopback
        )
    except ValueError:
        return False


def _check_token(request: Request, token: str) -> Response | None:
    """A token in the address is moved to a cookie, so that it stays off the screen."""

    def is_token(given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), token.encode())

    cookie = f"warmer-token-{request.scope['server'][1]}"  # Cookies are shared between ports.
    if request.scope["path"] == "/" and is_token(request.query_params.get("token", "")):
        welcome = RedirectResponse("/", HTTPStatus.SEE_OTHER)
        welcome.set_cookie(cookie, token, httponly=True, samesite="lax")
        return welcome
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    if is_token(request.cookies.get(cookie, "")) or is_token(bearer):
        return None
    raise Refusal(
        HTTPStatus.UNAUTHORIZED, "Open the whole address that warmer printed, with its token."
    )


def _check_size(request: Request) -> None:
    """Refuse by the declared length, which the server holds the body to, before reading any."""
    if "transfer-encoding" in request.headers:
        raise Refusal(HTTPStatus.LENGTH_REQUIRED, "Send the request with a Content-Length.")
    limit = MAX_BYTES if request.scope["path"].endswith("/upload") else _MAX_JSON_BYTES
    if int(request.headers.get("content-length", 0)) > limit:
        raise Refusal(
            HTTPStatus(413),
            f"The app takes up to {limit >> 20} MiB at a time. Use the command line for more.",
        )
