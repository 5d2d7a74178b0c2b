"""Starts the server."""

import errno
import json
import os
import socket
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from workbench.app import session
from workbench.app.server.document import document_routes
from workbench.app.server.gate import Gate
from workbench.app.server.perimeter import Perimeter
from workbench.app.server.shell import show_app, show_fault
from workbench.core.errors import WorkbenchError
from workbench.core.paths import BUNDLED
from workbench.core.site import DEFAULT_PORT, Site, checked_url
from workbench.store.db.database import Store
from workbench.workflows.admin.invites import JOIN_PATH, new_token, remember_site


def launch(
    location: str | None,
    *,
    host: str,
    port: int | None,
    public_url: str | None,
    browser: bool,
    demo: bool,
    as_json: bool,
) -> None:
    host = host.strip("[] ").lower()
    if public_url is not None:
        public_url = checked_url(public_url)
        port = port or DEFAULT_PORT  # a proxy is set to one port, so another would not do
    site = Site(host, _free_port(host, port), public_url)
    owner_token = new_token()
    link = site.url
    if site.needs_invites:
        link += JOIN_PATH + owner_token

    with ExitStack() as cleanup, suppress(KeyboardInterrupt):

        @asynccontextmanager
        async def lifespan(_: object) -> AsyncIterator[None]:
            facts = {"url": site.url, "owner_link": link, "invites": site.needs_invites}
            print(json.dumps(facts) if as_json else _greeting(site, link), flush=True)
            if browser:
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
            with cleanup:  # here too, since SIGTERM ends the process as soon as the server has stopped
                yield

        _serve_project(Store(location), site, cleanup, demo=demo)
        middleware = [Middleware(Perimeter, site), Middleware(Gate, site, owner_token)]
        app = st.App(
            show_app,
            routes=document_routes(),
            middleware=middleware,
            lifespan=lifespan,
            on_script_error=show_fault,
        )
        app.run(config=streamlit_options(site))


def streamlit_options(site: Site) -> dict[str, Any]:
    """Give our settings as options, which outrank the user's own and need no file in the working folder."""
    return dict(_dotted(tomllib.loads((BUNDLED / ".streamlit/config.toml").read_text()))) | {
        "server.address": site.host,
        "server.port": site.port,
        "server.trustedUserHeaders": {session.VISITOR_HEADER: "visitor"},
    }


def _serve_project(project: Store, site: Site, cleanup: ExitStack, *, demo: bool) -> None:
    if demo and site.needs_invites:
        raise WorkbenchError(
            "The demo is for this machine only. Leave out --demo, or --host and --public-url."
        )
    if demo or not (project.exists or site.needs_invites):
        from workbench.workflows.admin.demo import build_demo

        scratch = Store(cleanup.enter_context(TemporaryDirectory(prefix="workbench-demo-")))
        build_demo(scratch)
        session.serve(scratch, site, own_project=project)
        return
    project.create()
    if site.needs_invites:
        remember_site(project, site.url)
    session.serve(project, site)


def _greeting(site: Site, link: str) -> str:
    shown = "a scratch demo" if session.own_project() else session.served_store().name
    lines = [f"Judge Workbench is showing {shown} at {site.url}"]
    if site.needs_invites:
        lines += [
            "Invites are on. The owner signs in with this link, which works until the server stops:",
            link,
        ]
        if not site.url.startswith("https:"):
            lines += ["Links and traces travel unencrypted. Use a TLS proxy and --public-url https://..."]
    return "\n".join([*lines, "Press Ctrl+C to stop."])


def _free_port(host: str, wanted: int | None) -> int:
    if not host:
        raise WorkbenchError("Give --host an address of this machine, such as 0.0.0.0 for all of them.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [wanted] if wanted else range(DEFAULT_PORT, DEFAULT_PORT + 100):
        try:
            socket.create_server((host, port), family=family).close()
            return port
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                why = "no such address"  # a failed look-up has a negative number
                if error.errno and error.errno > 0:
                    why = os.strerror(error.errno)
                raise WorkbenchError(
                    f"Cannot listen on {host}, port {port}: {why}. Check --host and --port."
                ) from None
    raise WorkbenchError(
        f"Port {port} is in use. Stop the program that has it, or choose another with --port."
    )


def _dotted(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
