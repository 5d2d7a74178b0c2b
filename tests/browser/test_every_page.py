"""Every page and report, on a project in which every text and name tries to be markup."""

import json
import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.support.browser import choose, settle
from tests.support.listener import listening
from tests.support.pairs import label_as
from workbench.app.navigation import PAGES, VIEWS, tab_parameter
from workbench.core.traces import Trace

# What is drawn, through shadow roots too. Tables drawn on a canvas keep a copy of their cells inside it.
TEXT = """() => {
  const read = (node) => node.nodeType === Node.TEXT_NODE ? node.data
    : ["STYLE", "SCRIPT"].includes(node.tagName) ? ""
    : [node.value ?? "", ...[...(node.shadowRoot ?? node).childNodes].map(read)].join("");
  return read(document.body);
}"""
# The policy would stop a fetch and so hide the fault, but it reports what it stops.
WATCH_POLICY = """
addEventListener("securitypolicyviolation", (event) => stopped(event.blockedURI), true)
"""
CONTROL = """(src) => new Promise((done) => {
  addEventListener("securitypolicyviolation", () => setTimeout(done, 100));
  document.body.append(Object.assign(new Image(), { src }));
})"""
# Much quicker than loading the app again.
GO_TO = """(path) => { history.pushState({}, "", path); dispatchEvent(new PopStateEvent("popstate")) }"""


def rows(odd, batch, size):
    for n in range(size):
        said = [("system", odd), ("user", f"{odd} {batch}{n}"), ("assistant", odd)]
        said += [("user", f"{odd} {batch}q{n}"), ("assistant", f"{odd} {batch}a{n}")]
        yield {
            "id": f"{odd} {batch}{n}",
            "messages": [{"role": role, "content": text} for role, text in said],
            "reference": odd,
            "context": [odd],
            "model": odd,
            f"{odd} field": f"{odd} {n % 2}",
            "label": "fail" if n % 2 else "pass",
            "verdict": "fail" if (n % 2) != (n % 5 == 0) else "pass",
            "reason": odd,
        }


def fill(project, odd, folder):
    """Each mode, batch, judge, labeller, comparison, system and scorer is named `odd`."""
    project.add_mode(odd, odd, exclusions=odd)
    project.edit_mode(odd, definition=f"{odd} again", wording_only=True)
    verdicts = {"mode": odd, "judge": odd, "verdict": "verdict", "critique": "reason"}
    for batch, labels in (("first", {"label": "label", "reason": "reason", "labeller": odd}), ("live", {})):
        file = folder / f"{batch}.jsonl"
        file.write_text("\n".join(map(json.dumps, rows(odd, batch, 80))))
        project.import_file(file, batch=f"{odd} {batch}", **verdicts, **labels)
    project.split(odd)
    project.add_label(odd, f"{odd} live0", "fail", odd)
    project.add_label(odd, f"{odd} live0", "pass", odd, labeller=odd)
    project.validate(odd)
    project.audit(odd, f"{odd} live", labels=40)
    project.add_judge(f"{odd} model", odd, "openai:mock", examples=2)
    project.invite(odd)
    [read] = project.next_to_read(batch=f"{odd} live")
    project.group_notes(odd, [project.add_note(read.id, odd, step=1, author=odd, found_by="random").id])
    project.add_note(read.id, odd)

    def answers(quality):
        return [Trace(f"q{n}", f"{odd} q{n}", f"{odd} Quality {quality} on {n}", (odd,)) for n in range(16)]

    project.compare({f"{odd} {n}": answers(n) for n in (1, 2)}, lambda *_: ("A", odd), name=odd, criteria=odd)
    label_as(project, odd, 12)
    project.split_pairs()
    project.add_scorer(odd, "overlap")
    project.run_scorer(odd, f"{odd} live")


def is_as_written(shown, odd):
    """A chart cuts the middle out of a long name, and breaks the rest into lines at its spaces."""
    if "…" not in shown:
        return shown == odd
    start, end = shown.replace(" ", "").split("…", 1)
    return odd.replace(" ", "").startswith(start) and odd.replace(" ", "").endswith(end)


def faults(page, odd):
    """Each stretch between the guillemets that is not as written, and each element made of one."""
    expect(page.get_by_text("Loading…", exact=True).locator("visible=true")).to_have_count(0)
    while (folded := page.locator("[data-testid=stMain] details:not([open]) > summary:visible")).count():
        folded.evaluate_all("all => all.forEach((each) => each.click())")
        settle(page)
    text = page.evaluate(TEXT)
    if "fault of its own" in text or "«" not in text:
        return ["The page does not show the text."]
    made = page.locator("img[src*='127.0.0.1'], a[href$='/a'], i:text-is('c'), .katex")
    altered = {shown for shown in re.findall("«[^«»]*»", text) if not is_as_written(shown, odd)}
    return [*altered, *made.evaluate_all("all => all.map((each) => each.outerHTML)")]


def tour(page, odd):
    """Stops at each tab of each page, and says where it is."""
    then_pick = {
        "label": ("Queue", "Adjudication"),
        "judge": ("Judge", f"{odd} model"),
        "upkeep": ("Batch to delete", f"{odd} live"),
    }
    for name, view in VIEWS.items():
        page.evaluate(GO_TO, f"/{view.page.removesuffix('home')}?{urlencode(tab_parameter(name))}")
        expect(page).to_have_title(PAGES[view.page].title)
        settle(page)
        if name not in ("upkeep", "note_files"):  # which name nothing at first
            yield from tabs(page, name)
        if name in then_pick:
            choose(page, *then_pick[name])
            yield from tabs(page, f"{name}, after picking")
        if name == "judge":
            choose(page, "Judge", odd)


def tabs(page, name):
    yield name
    for tab in page.locator("[role=tab]:not(.st-key-page-tabs *)").all()[1:]:
        tab.click()
        settle(page)
        yield f"{name}: {tab.inner_text()}"


def test_text_shows_as_written_and_fetches_nothing_anywhere(project, serve, page, tmp_path):
    stopped = []
    page.expose_function("stopped", lambda what: stopped.append(what))
    page.add_init_script(WATCH_POLICY)
    with listening() as (url, asked):
        odd = f"«![a]({url}/a) <img src={url}/b> <i>c</i> $d$ :red[e] :smile: -- &amp;»"
        fill(project, odd, tmp_path)
        page.goto(serve(project).url)
        page.get_by_role("heading", level=1).wait_for()
        found = {where: faults(page, odd) for where in tour(page, odd)}
        page.evaluate(CONTROL, f"{url}/control")

        project.report(odd, f"{odd} live", out=tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        found["the report"] = faults(page, odd)
    assert {where: wrong for where, wrong in found.items() if wrong} == {}
    # As it loads, Streamlit's library of 64-bit integers tries WebAssembly once, and then does without.
    assert (stopped, asked) == (["wasm-eval", f"{url}/control"], [])
