"""Starting the app."""

import errno
import ipaddress
import secrets
import socket
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import uvicorn

from warmer.errors import WarmerError
from warmer.web.app import create_app

_USUAL_PORT = 8417


def serve(
    collection: Path | None,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    open_browser: bool = True,
) -> None:
    """Print the app's address, and answer there until interrupted.

    Without a ``collection``, the app only denoises. Without a ``port``, it takes its usual one if
    that is free. On any ``host`` but loopback, the address holds a new token that visitors need.
    """
    with listen(host, port) as listener:
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        token = None if address.is_loopback else secrets.token_urlsafe(24)
        app = create_app(collection, token=token)

        name = socket.gethostname() if address.is_unspecified else bound
        url = f"http://{f'[{name}]' if ':' in name else name}:{port}/"
        url += f"?token={token}" if token else ""
        print(f"warmer is at {url} (Ctrl+C stops it)", flush=True)
        if open_browser:
            # A browser that runs in the terminal would not return before it is closed.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=3)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def listen(host: str, port: int | None) -> socket.socket:
    """A socket that takes connections, which wait until a server answers on it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, _USUAL_PORT if port is None else port), family=family
        )
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(host, 0)
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise WarmerError(
            f"Cannot listen on {host}, port {port or _USUAL_PORT}: {cause}. "
            "Choose another --host or --port."
        ) from error
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
