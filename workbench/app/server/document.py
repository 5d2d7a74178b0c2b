"""The HTML that starts the app in the browser: Streamlit's own, with a script that must run before it."""

from functools import cache
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Route

from workbench.app.navigation import PAGES


@cache
def document() -> str:
    streamlit_html = (files("streamlit") / "static" / "index.html").read_text(encoding="utf-8")
    script = (files(__package__) / "history.js").read_text(encoding="utf-8")
    return streamlit_html.replace("</head>", f"<script>{script}</script></head>")


def document_routes() -> list[Route]:
    async def respond(_: Request) -> HTMLResponse:
        return HTMLResponse(document(), headers={"Cache-Control": "no-cache"})

    return [Route(f"/{path}", respond) for path in ("", *PAGES)]
