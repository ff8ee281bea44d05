"""The server's check of `Host` and `Origin`, so that a web page in the owner's browser cannot use it."""

import re

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# Any port, since an SSH tunnel may use another one than the server.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_REFUSAL = "This server answers only at 127.0.0.1 or localhost, and only to its own pages."


def is_allowed(headers: Headers) -> bool:
    """Another site can point its own name at 127.0.0.1, which shows in Host. Its scripts show in Origin."""
    host = headers.get("host", "")
    return bool(_LOOPBACK_HOST.fullmatch(host)) and headers.get("origin") in (None, f"http://{host}")


class SameOriginOnly:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or is_allowed(Headers(scope=scope)):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)  # before the handshake, this is a 403
        else:
            await PlainTextResponse(_REFUSAL, status_code=403)(scope, receive, send)
