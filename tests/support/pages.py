"""Runs one page without a browser."""

from streamlit.testing.v1 import AppTest

from workbench.app import session


def _script(name):
    import streamlit as st

    from workbench.app.navigation import VIEWS, page

    pages = {each: page(each) for each in VIEWS}
    st.navigation(list(pages.values()))
    pages[name]._page()


def open_page(project, name, **picked):
    project.create()
    session.serve(project)
    app = AppTest.from_function(_script, args=(name,), default_timeout=60)
    for label, choice in picked.items():
        app.session_state[f"picked {label}"] = choice
    app.run()
    assert not app.exception
    return app
