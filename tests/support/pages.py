"""Runs one page without a browser."""

from streamlit.components.v2 import manifest_scanner
from streamlit.testing.v1 import AppTest

from workbench.app import session
from workbench.app.address import parameter_of
from workbench.app.navigation import tab_parameter


def skip_component_search():
    """Each new app reads every installed package's metadata for components, and we use none of theirs."""
    manifest_scanner.scan_component_manifests = list


def _script(name):
    import streamlit as st

    from workbench.app.navigation import PAGES, VIEWS, page_at

    pages = {path: page_at(path) for path in PAGES}
    st.navigation(list(pages.values()))
    pages[VIEWS[name].page]._page()


def open_page(project, name, *, timeout=60, **picked):
    project.create()
    session.serve(project)
    app = AppTest.from_function(_script, args=(name,), default_timeout=timeout)
    app.query_params.update(tab_parameter(name))
    for label, choice in picked.items():
        app.query_params[parameter_of(label)] = choice
    app.run()
    assert not app.exception
    return app
