import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.app.widgets.chat import markdown_html, trace_html, votes_html
from workbench.core.labels import Choice, Label, Queue
from workbench.core.traces import Message, Trace

DRAWN = "p br em strong code pre blockquote hr ul ol li table thead tbody tr th td h1 h2 h3 h4 h5 h6"
PIECES = [*"*_`$|#>-\n\\[]()!&\"' ", "<img src=x>", "<script>", "http://a.b", "```", "1. ", "|-|\n", "a"]


@pytest.mark.parametrize(
    "text",
    [
        "![x](http://example.com/x.png)",
        "[pay here](http://example.com) <http://example.com>",
        "[ref]: http://example.com",
        "<img src=x onerror=alert(1)> <!-- note -->",
        "$a*b*c$ and $$x_1 *y* z$$ and 2*3*4",
        ":red[stop] :material/home: :smile: -- -> (c)",
        r"&amp; C:\*\dir \(x\) snake_case_name",
    ],
)
def test_evidence_shows_as_written(text):
    inside = re.fullmatch(r"<p>([^<>]*)</p>\n", markdown_html(text))
    assert unescape(inside[1]) == text


def test_ordinary_markdown_is_drawn_with_its_own_numbers():
    html = markdown_html("$5 is **less** than $10\n\n1. one\n3. three")
    assert "<strong>less</strong>" in html
    assert '<li value="3">three</li>' in html


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_text_makes_a_tag_that_fetches_or_runs(text):
    assert set(re.findall(r"</?(\w+)", markdown_html(text))) <= set(DRAWN.split())


@pytest.mark.parametrize("raw", [False, True])
def test_a_trace_is_shown_in_order_and_without_its_bookkeeping(raw):
    trace = Trace(
        "HIDDEN",
        "<4>",
        "<7>",
        references=("<8>",),
        system="<1>",
        history=(Message("user", "<2>"), Message("assistant", "<3>")),
        tools=(Message("tool_call", "<5>"),),
        context=("<6>",),
        model="HIDDEN",
        metadata={"verdict": "HIDDEN"},
    )
    html = trace_html(trace, raw=raw)
    assert re.findall(r"&lt;(\d)&gt;", html) == list("12345678")
    assert re.findall(r"<details>.*?&lt;(\d)", html) == list("156")
    assert "HIDDEN" not in html


@pytest.mark.parametrize(("reference", "shown"), [("It is  blue.\n", False), ("It is red.", True)])
def test_a_reference_is_left_out_where_it_repeats_the_answer(reference, shown):
    assert ("Expected answer" in trace_html(Trace("id", "Colour?", "It is blue.", (reference,)))) is shown


def test_folding_hides_earlier_turns_only():
    trace = Trace("id", "Now?", "Yes.", history=(Message("user", "Before?"), Message("assistant", "No.")))
    folded, rest = trace_html(trace, fold_history=True).split("</details>")
    assert all(text in folded for text in ("Earlier turns (2)", "Before?", "No."))
    assert all(text in rest for text in ("Now?", "Yes."))


def test_votes_stay_text():
    html = votes_html([Label("id", "<i>", Choice.FAIL, 1, Queue.RANDOM, "<img>")])
    assert "<b>&lt;i&gt;: Fail</b> &lt;img&gt;" in html


def test_a_missing_answer_is_said_to_be_missing():
    assert "No final answer" in trace_html(Trace("id", "Hello?", None))
