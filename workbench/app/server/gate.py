"""Decides who a request comes from, before Streamlit sees it. Pure ASGI, so that it covers WebSockets."""

import asyncio
import secrets
from html import escape

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from workbench.app import session
from workbench.core.errors import WorkbenchError
from workbench.core.site import Site
from workbench.core.users import OWNER, Role, User
from workbench.workflows.admin.invites import JOIN_PATH, invite_with_token
from workbench.workflows.admin.signing_in import SIGNED_IN_FOR, is_owners_token, sign_owner_in, sign_owner_out

LEAVE_PATH = "/leave"
_OPEN_TO_ALL = ("/static/", "/_stcore/health")  # Streamlit's own files
_NOT_FOR_LABELLERS = ("/media/", "/_stcore/upload_file/", "/_stcore/metrics")
_COOKIE_SECONDS = int(SIGNED_IN_FOR.total_seconds())
_RECHECK_SECONDS = 2
_ASK = "Ask the project's owner for a new link."


class Gate:
    def __init__(self, app: ASGIApp, site: Site, owner_token: str) -> None:
        self.app, self.site, self.owner_token = app, site, owner_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"].startswith(_OPEN_TO_ALL):
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        token = request.cookies.get(_cookie_name(request), "")
        path = scope["path"]
        try:
            if scope["type"] == "http" and (path.startswith(JOIN_PATH) or path == LEAVE_PATH):
                return await (await self._sign_in_or_out(request))(scope, receive, send)
            user = await self._visitor(token)
            if user.role is Role.LABELLER and path.startswith(_NOT_FOR_LABELLERS):
                raise WorkbenchError("Your invite is for labelling only.")
        except WorkbenchError as error:
            return await refuse(scope, receive, send, str(error), sign_out=bool(token))
        scope = session.identified(scope, user)
        if scope["type"] == "websocket" and (user is not OWNER or self.site.needs_invites):
            return await self._while_invited(token, scope, receive, send)
        return await self.app(scope, receive, send)

    async def _holder(self, token: str) -> User | None:
        """Say whose token this is, and raise an error if it has been revoked."""
        if not token:
            return None
        invite = await run_in_threadpool(invite_with_token, session.served_store(), token)
        if invite is None and await run_in_threadpool(is_owners_token, session.served_store(), token):
            return OWNER
        if invite is None:
            return None
        if invite.revoked:
            raise WorkbenchError(f"This invite has been revoked. {_ASK}")
        return User(invite.name, invite.role)

    async def _visitor(self, token: str) -> User:
        user = await self._holder(token)
        if user:
            return user
        if self.site.needs_invites:
            raise WorkbenchError(
                "This project is open by invitation. Open the link that you were sent. "
                "The owner's link is printed where the server was started."
            )
        return OWNER

    async def _sign_in_or_out(self, request: HTTPConnection) -> Response:
        """Set or delete the cookie, then redirect, which takes the token out of the address bar."""
        path = request.scope["path"]
        if path == LEAVE_PATH:
            token = request.cookies.get(_cookie_name(request), "")
            await run_in_threadpool(sign_owner_out, session.served_store(), token)
            response = RedirectResponse("/", 303)
            response.delete_cookie(_cookie_name(request))
            return response
        token = path.removeprefix(JOIN_PATH)
        if secrets.compare_digest(token.encode(), self.owner_token.encode()):
            token = await run_in_threadpool(sign_owner_in, session.served_store())
        user = await self._holder(token)
        if not user:
            raise WorkbenchError(f"This link is not an invite to this project. It may be cut short. {_ASK}")
        response = RedirectResponse("/label" if user.role is Role.LABELLER else "/", 303)
        response.headers["Cache-Control"] = "no-store"
        secure = self.site.url.startswith("https:")
        response.set_cookie(_cookie_name(request), token, _COOKIE_SECONDS, secure=secure, httponly=True)
        return response

    async def _while_invited(self, token: str, scope: Scope, receive: Receive, send: Send) -> None:
        """Check the invite before each message, and between them so that an idle tab ends too."""

        async def checked_receive() -> Message:
            arrival = asyncio.ensure_future(receive())
            try:
                while True:
                    await asyncio.wait([arrival], timeout=_RECHECK_SECONDS)
                    if arrival.done() and arrival.result()["type"] != "websocket.receive":
                        return arrival.result()
                    if not await self._is_working(token):
                        return await _send_away(send)
                    if arrival.done():
                        return arrival.result()
            finally:
                arrival.cancel()

        await self.app(scope, checked_receive, send)

    async def _is_working(self, token: str) -> bool:
        try:
            return await self._holder(token) is not None
        except WorkbenchError:
            return False


async def refuse(scope: Scope, receive: Receive, send: Send, why: str, *, sign_out: bool = False) -> None:
    if scope["type"] == "websocket":
        return await send({"type": "websocket.close", "code": 1008})
    way_out = f'<p><a href="{LEAVE_PATH}">Sign out</a></p>' if sign_out else ""
    page = f"""<!doctype html><html lang="en"><title>Judge Workbench</title><link rel="icon" href="data:,">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font: 1.1rem/1.5 system-ui; max-width: 34rem; margin: 15vh auto; padding: 1rem">
<h1>Judge Workbench</h1><p>{escape(why)}</p>{way_out}"""
    return await HTMLResponse(page, 403, {"Cache-Control": "no-store"})(scope, receive, send)


async def _send_away(send: Send) -> Message:
    """End the session and reload the tab, which clears its traces and tells its user why."""
    reload = ForwardMsg()
    reload.auth_redirect.url = "/"
    await send({"type": "websocket.send", "bytes": reload.SerializeToString()})
    await send({"type": "websocket.close", "code": 1008})
    return {"type": "websocket.disconnect", "code": 1008}


def _cookie_name(request: HTTPConnection) -> str:
    """Name the cookie after the port, since browsers share cookies between a machine's servers."""
    _, _, port = request.headers["host"].rpartition(":")
    if port.isdigit():
        return f"workbench{port}"
    return "workbench"
