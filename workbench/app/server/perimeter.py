"""Keeps other sites out of the app, and the app's pages away from other sites."""

import re
from base64 import b64encode
from hashlib import sha256

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workbench.app.server.document import document
from workbench.app.server.gate import refuse
from workbench.core.site import Site

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip", "cf-connecting-ip", "true-client-ip")
_HOW_TO_SHARE = "To serve other people, start it with --public-url and the address that they open."


class Perimeter:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self.app, self.site = app, site
        self.headers = {
            "Content-Security-Policy": _content_security_policy(),
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self.headers)
            await send(message)

        objection = self._objection(Headers(scope=scope))
        if objection:
            return await refuse(scope, receive, send_with_policy, objection)
        # Given an origin that is not the Host, Streamlit would ask the internet for its public address.
        headers = [(name, value) for name, value in scope["headers"] if name != b"origin"]
        return await self.app({**scope, "headers": headers}, receive, send_with_policy)

    def _objection(self, headers: Headers) -> str | None:
        host = headers.get("host", "")
        if not self.site.answers_to(host):
            return f"This server does not answer to that name. {_HOW_TO_SHARE}"
        if not all(self.site.is_own_origin(origin, host) for origin in headers.getlist("origin")):
            return f"This server does not answer other sites' pages. {_HOW_TO_SHARE}"
        if not self.site.needs_invites and any(name.startswith(_PROXY_HEADERS) for name in headers):
            return f"This request came through a proxy, and the server is for its owner only. {_HOW_TO_SHARE}"
        return None


def _content_security_policy() -> str:
    """Allow no traffic with other sites, no eval, and no inline script but the document's own."""
    inline = re.findall(r"<script>(.*?)</script>", document(), re.DOTALL)
    hashes = " ".join(f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'" for script in inline)
    return "; ".join(
        [
            "default-src 'self' data: blob:",
            f"script-src 'self' blob: {hashes}",  # components load from blobs
            "style-src 'self' 'unsafe-inline'",
            "object-src 'none'",
            "base-uri 'self'",
            "form-action 'self'",
            "frame-ancestors 'self'",
        ]
    )
