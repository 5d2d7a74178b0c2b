"""Starts the server."""

import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import streamlit as st

from workbench.app import session
from workbench.app.shell import show_app
from workbench.core.bundled import BUNDLED
from workbench.store.database import Store


def launch(location: str | None, *, port: int | None, browser: bool) -> None:
    store = Store(location)
    store.create()
    session.serve(store)
    # Streamlit does not look for a config file inside an installed package.
    config = dict(_dotted(tomllib.loads((BUNDLED / ".streamlit/config.toml").read_text())))
    config["server.headless"] = not browser
    if port:
        config["server.port"] = port
    st.App(show_app).run(config=config)


def _dotted(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
