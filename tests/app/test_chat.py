import re
from base64 import b64decode, b64encode
from html import unescape
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from workbench.app.widgets.chat import trace_html, votes_html
from workbench.app.widgets.markup import indented, markdown_html
from workbench.core.labels import Choice, Label, Queue, Scope
from workbench.core.traces import Attachment, Message, Trace

DRAWN = "p br em strong code pre blockquote hr ul ol li table thead tbody tr th td h1 h2 h3 h4 h5 h6"
PIECES = [*"*_`$|#>-\n\\[]()!&\"' ", "<img src=x>", "<script>", "http://a.b", "```", "1. ", "|-|\n", "a"]
RUN = Trace(
    "run",
    "Cancel both.",
    "One is cancelled.",
    system="Be brief.",
    tools=(
        Message("assistant", "Cancelling."),
        Message("tool_call", 'cancel({"order": "first"})'),
        Message("tool_call", 'cancel({"order": "second"})'),
        Message("tool_result", f'{{"cancelled": "{"yes " * 60}"}}'),
        Message("tool_result", "Error: no such order"),
    ),
    closing=(Message("user", "Thanks."),),
)


def words(html):
    return " ".join(unescape(re.sub("<[^>]+>", " ", html)).split())


def with_attachment(source, media_type="image/png"):
    return trace_html(Trace("id", "See?", "Yes.", attachments=(Attachment(0, media_type, source, '<a>"'),)))


def png(size, mode="RGB"):
    out = BytesIO()
    Image.new(mode, size).save(out, "PNG")
    return f"data:image/png;base64,{b64encode(out.getvalue()).decode()}"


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
    assert re.findall(r"<details>.*?&lt;(\d)", html) == list("16")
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


def test_a_run_is_numbered_with_each_result_beside_its_call():
    html = trace_html(RUN, marks={5: "<Here>"})
    assert re.findall(r'data-step="(\d+)"', html) == list("1234567")
    assert re.search(
        r"3 Assistant Cancelling.*first.* 4 Tool result 257 characters.*second.* 5 <Here> Tool error"
        r".* 6 Final answer One is cancelled. 7 User Thanks.$",
        words(html),
    )
    assert "numbered" in html
    assert "numbered" not in trace_html(Trace("id", "Hello?", "Hello."))


def test_a_conversation_singles_out_no_answer_and_needs_none():
    assert "Final answer" not in trace_html(RUN, scope=Scope.CONVERSATION)
    cut_off = RUN._replace(answer=None, tools=RUN.tools[:2], closing=())
    assert words(trace_html(cut_off, scope=Scope.CONVERSATION)).endswith("No result was recorded.")
    assert "No final answer" in trace_html(cut_off)


@given(
    st.lists(st.sampled_from(["user", "assistant", "tool_call", "tool_result", "tool_error"]), max_size=12)
)
def test_every_message_is_drawn_once_as_text_in_any_order_of_roles(roles):
    messages = tuple(Message(role, f"<x{n}>(<y{n}>)") for n, role in enumerate(roles))
    html = trace_html(Trace("id", "Q", "A", history=messages[:6], tools=messages[6:]), raw=True)
    for letter in "xy":
        assert sorted(map(int, re.findall(rf"&lt;{letter}(\d+)&gt;", html))) == list(range(len(roles)))


@pytest.mark.parametrize("text", ['{"total": 1.10}', '{"a": 1, "a": 2}', f"[{10**30}]", "[" * 2000, "plain"])
def test_indenting_never_changes_the_evidence(text):
    assert indented(text) == text
    assert indented('{"a": "b  c"}') == '{\n  "a": "b  c"\n}'


def test_a_small_image_is_drawn_as_it_came_and_a_large_one_is_reduced():
    assert f'<img src="{png((8, 8))}" alt="&lt;a&gt;&quot;"' in with_attachment(png((8, 8)))
    sent = re.search(r'src="data:image/webp;base64,([^"]+)"', with_attachment(png((1000, 10_000), "P")))
    assert Image.open(BytesIO(b64decode(sent[1]))).size == (500, 5000)


@pytest.mark.parametrize(
    "source",
    [
        "https://example.com/x.png",
        "file-123",
        f"data:image/png;base64,{b64encode(b'<svg onload=alert(1)/>').decode()}",
        "data:image/svg+xml,<svg/>",
        'data:image/png;base64,é" onerror="alert(1)',
        png((2000, 2000))[:400],
        png((8000, 8000), "1"),
    ],
    ids=["address", "file id", "svg as png", "svg", "not base64", "cut off", "huge"],
)
def test_any_other_attachment_is_only_named(source):
    html = with_attachment(source)
    assert '<span class="chip"><b>&lt;a&gt;&quot;</b>' in html
    assert not re.search("<img|<svg|onerror", html)


def test_hits_are_highlighted_as_text_and_open_their_folds():
    result = Message("tool_result", f'{{"error": "{"x" * 200} <b>Can’t"}}')
    trace = Trace(
        "t", "Why?", "I **<b>can't**.", system="<b>can't", tools=(Message("tool_call", "f()"), result)
    )
    html = trace_html(trace, search="<B>CAN'T")
    assert re.findall("<mark>(.*?)</mark>", html) == ["&lt;b&gt;Can’t", "&lt;b&gt;can't"]
    assert (html.count("<details open>"), html.count("<details>"), "Tool error" in html) == (1, 1, True)
