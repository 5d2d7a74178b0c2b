"""The HTML that starts the app in the browser: Streamlit's own, with scripts that must run before it."""

from functools import cache, partial
from importlib.resources import files
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.routing import Route

from workbench.app.navigation import PAGES, VIEWS, tab_parameter

_SCRIPTS = ("history.js", "sidebar.js")


@cache
def document() -> str:
    streamlit_html = (files("streamlit") / "static" / "index.html").read_text(encoding="utf-8")
    script = "".join((files(__package__) / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    return streamlit_html.replace("</head>", f"<script>{script}</script></head>")


def document_routes() -> list[Route]:
    """Serve each page. A view's name, such as /leaderboard, leads to its tab unless a page has that name."""
    pages = [Route(f"/{path}", _start_app) for path in ("", *PAGES)]
    views = [Route(f"/{name.replace('_', '-')}", partial(_lead_to_tab, name)) for name in VIEWS]
    return pages + views


async def _start_app(_: Request) -> HTMLResponse:
    return HTMLResponse(document(), headers={"Cache-Control": "no-cache"})


async def _lead_to_tab(name: str, request: Request) -> RedirectResponse:
    query = urlencode({**request.query_params, **tab_parameter(name)})
    return RedirectResponse(f"/{VIEWS[name].page}?{query}")
