"""What is exported comes back unchanged, and never runs as a formula."""

import csv

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from workbench import Trace, WorkbenchError, read_traces
from workbench.core.closing_turns import awaits_reply
from workbench.core.traces import Attachment, Message
from workbench.formats import exports
from workbench.formats.tables.rows import read_rows
from workbench.formats.traces.messages import chat_of, plain_chat, turns_of
from workbench.formats.writing import WRITABLE, write_rows

AWKWARD = [
    "=1+1",
    "'=x",
    "''-",
    "+",
    "@a",
    "\t",
    "\r",
    "\r\n",
    "\n",
    '"',
    ",",
    ";",
    " ",
    "żółć",
    "寝袋",
    "👍🏽",
]
AWKWARD += [
    "_x000D_",
    "<r>",
    "</r>",
    "\\u0000",
    "NA",
    "007",
    "1.0",
    "{=A1}",
    '["a"]',
    "\x1b",
    "\ufeff",
    "&amp;",
]
letters = st.characters(codec="utf-8", exclude_characters="\0")
texts = st.lists(st.sampled_from(AWKWARD) | st.text(letters, min_size=1), min_size=1, max_size=4).map("".join)
words = texts.filter(str.strip)
steps = st.builds(Message, st.just("tool_call"), texts) | st.builds(
    Message, st.sampled_from(["tool_result", "tool_error"]), st.just("") | texts
)
turns = st.builds(Message, st.sampled_from(["user", "assistant"]), texts) | steps
sources = st.just("data:image/png;base64,AAAA") | texts


def some(values):
    return st.lists(values, max_size=2).map(tuple)


traces = st.builds(
    Trace,
    id=words.map(str.strip),
    question=words,
    answer=st.none() | texts,
    references=some(texts),
    system=st.just("") | texts,
    history=some(turns),
    tools=some(steps),
    context=some(texts),
    closing=some(st.builds(Message, st.just("user"), texts.filter(lambda text: not awaits_reply(text)))),
    attachments=some(st.builds(Attachment, st.integers(0, 2), st.just("image/png"), sources, texts)),
    group=texts.map(str.strip),
    model=st.just("m"),
    time=st.sampled_from(["", "2026-03-02T09:00:00+00:00"]),
    metadata=st.sampled_from([{}, {"channel": "=web", "tags": ["ż", 2]}]),
).filter(lambda trace: trace.answer or not trace.closing)


@pytest.mark.parametrize("suffix", WRITABLE)
@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(written=st.lists(traces, min_size=1, max_size=3))
@example(written=[Trace(text.strip() or "blank", f"{text}?", text) for text in [*AWKWARD, "<r>a&b</r>"]])
@example(written=[Trace("unasked", "", "Done.", system="Tidy up.", tools=(Message("tool_call", "ls()"),))])
def test_traces_come_back_unchanged(tmp_path, suffix, written):
    file = tmp_path / f"a{suffix}"
    assert write_rows(file, exports.TRACES, map(exports.trace_row, written)) == len(written)
    assert read_traces(file) == written


@given(
    st.lists(
        st.fixed_dictionaries(
            {"role": st.sampled_from(["system", "user", "assistant"]), "content": st.just("") | texts}
        ),
        max_size=3,
    ),
    words,
    texts,
)
def test_the_short_cut_for_plain_chats_reads_them_like_any_other(earlier, question, answer):
    last = [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
    assert plain_chat(last) == chat_of(turns_of(last, "user"))
    for messages in (earlier, earlier + last, last + earlier):
        assert plain_chat(messages) in (None, chat_of(turns_of(messages, "user")))


def test_text_never_becomes_a_formula(tmp_path):
    rows = [
        [text] for text in ("=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "{=A1}", "https://example.com")
    ]
    write_rows(tmp_path / "a.xlsx", ["=name"], rows)
    cells = [cell for (cell,) in load_workbook(tmp_path / "a.xlsx").active]
    assert [cell.value for cell in cells] == ["=name", *(text for (text,) in rows)]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    write_rows(tmp_path / "a.csv", ["=name"], rows[:6])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {cell[0] for (cell,) in csv.reader(file)} == {"'"}


def test_a_refused_export_leaves_the_old_file(tmp_path):
    (tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(WorkbenchError, match="Row 2 has a text longer"):
        write_rows(tmp_path / "a.xlsx", ["answer"], [["x" * 40_000]])
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.xlsx", "old")]


def test_a_parquet_column_of_numbers_stays_one_however_late_the_first_comes(tmp_path):
    rows = [(1, None)] * 10_000 + [(2, 0.25)]
    write_rows(out := tmp_path / "verdicts.parquet", ["version", "fail_probability"], rows)
    *_, (_, last) = read_rows(out)
    assert repr(last) == "{'version': 2, 'fail_probability': 0.25}"
