import json
import random
import subprocess
import sys

from playwright.sync_api import expect

from tests.support.browser import free_port, settle, wait_for_port
from tests.support.listener import listening

# No Content-Security-Policy here, so that the escaping alone is on trial.
APP = """
import json, sys
import streamlit as st
from workbench.app.server.launcher import streamlit_options
from workbench.app.widgets.text import literal, show_diff
from workbench.core.site import Site

port, texts, jumbles, control = json.load(open(sys.argv[1]))
slots = dict(
    markdown=st.markdown, caption=st.caption, error=st.error, header=st.subheader, label=st.checkbox,
    bold=lambda text: st.markdown(f"**{text}**"),
)

def show():
    for name, slot in slots.items():
        with st.container(key=name):
            for text in texts:
                slot(literal(text))
    with st.container(key="jumbles"):
        for text in jumbles:
            st.markdown(literal(text))
    with st.container(key="diff"):
        show_diff("", " ".join(texts))
    st.markdown(control)

st.App(show).run(config=streamlit_options(Site(port=port)))
"""
PIECES = [*"-<>=~:_*`$\\[](){}!#&|@./+ a1", " ", "--", "www", "http", "smile", "red", "material", "amp;"]


def awkward_texts(url):
    return [
        f"![a]({url}/markdown.png) <img src='{url}/html.png'> <b>bold</b> &amp; &#65; <!-- note -->",
        f"[link]({url}) <{url}> {url}/bare www.example.com ana@example.com [^1] a_@b.co",
        r"From $5 to $10, $$x^2$$, \(y\), \[z\] and C:\new\*",
        "-- a -- b -> c <- d <-> e >= f <= g ~= h --- --batch -> ->",
        ":smile: :+1: :-1: :100: :material/home: :material_home: :streamlit: 10:30:45 :)",
        ":red[x] :blue-badge[y] :small[] :help[z] :color[w]{foreground=red} ::leaf :::box key:value",
        "# **a** *b* _c_ __d__ ~~e~~ `f` snake_case_name | g | #",
        "1. first",
        "- item",
        "> quoted",
    ]


def test_text_shows_as_written_and_fetches_nothing(page, tmp_path):
    chance = random.Random(0)
    jumbles = ["".join(chance.choices(PIECES, k=chance.randint(1, 14))) for _ in range(200)]
    jumbles = [" ".join(text.split()) for text in jumbles if text.strip()]
    port = free_port()
    with listening() as (url, asked):
        texts = awkward_texts(url)
        (tmp_path / "show.py").write_text(APP)
        (tmp_path / "input.json").write_text(json.dumps([port, texts, jumbles, f"![c]({url}/control.png)"]))
        with subprocess.Popen([sys.executable, "show.py", "input.json"], cwd=tmp_path) as server:
            try:
                wait_for_port(port, server)
                with page.expect_response(f"{url}/control.png", timeout=60_000):
                    page.goto(f"http://127.0.0.1:{port}")
                settle(page)
                slots = dict.fromkeys(["markdown", "caption", "error", "header", "label", "bold"], texts)
                for slot, written in (slots | {"jumbles": jumbles, "diff": [" ".join(texts)]}).items():
                    shown = page.locator(f".st-key-{slot} [data-testid=stElementContainer]")
                    assert [text.strip() for text in shown.all_text_contents()] == written, slot
                    expect(shown.locator("img, a:not([href^='#']), em, del, code, li")).to_have_count(0)
            finally:
                server.kill()
    assert asked == ["/control.png"]
