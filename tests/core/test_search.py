import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.search import first_hit, folded, hit_spans
from workbench.core.traces import Message, Trace


@pytest.mark.parametrize(
    ("text", "search", "marked"),
    [
        ("I can’t, I CAN'T", "can't", ["can’t", "CAN'T"]),
        ("He said „nie”", '"nie"', ["„nie”"]),
        ("Cafe\u0301 and café", "CAFE", ["Cafe\u0301", "café"]),
        ("Straße 5", "strasse", ["Straße"]),
        ("Straße", "s", ["S", "ß"]),
        ("ŻÓŁW İçin", "zolw icin", ["ŻÓŁW İçin"]),
        ("gift\u00a0\n card", "gift card", ["gift\u00a0\n card"]),
        ("ｒｅｆｕｎｄ ﬁle", "refund file", ["ｒｅｆｕｎｄ ﬁle"]),
        ("re\u00adfund 3–5", "refund 3-5", ["re\u00adfund 3–5"]),
        ("ΟΔΌΣ", "οδος", ["ΟΔΌΣ"]),
        ("مَرْحَبًا", "مرحبا", ["مَرْحَبًا"]),
        ("ｶﾞｽ代", "ガス", ["ｶﾞｽ"]),
        ("ガス", "カス", []),
        ("각자", "가", []),
        ("a.c abc", "a.c", ["a.c"]),
    ],
)
def test_hits_are_marked_in_the_text_as_written(text, search, marked):
    assert [text[start:end] for start, end in hit_spans(text, search)] == marked


@given(st.text("aAéÉ’'ßł 注文が한😀.-", min_size=1), st.data())
def test_every_piece_of_a_text_is_found_in_it(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    piece = text[start : data.draw(st.integers(start + 1, len(text)))]
    assert folded(piece) in folded(text)
    assert bool(hit_spans(text, piece)) == bool(piece.strip())


def test_the_first_hit_comes_with_a_little_of_its_turn():
    result = Message("tool_result", f"{'x' * 100} Timed out {'y' * 10}")
    hit = first_hit(Trace("t", "Why?", "It timed out.", tools=(result,)), "timed OUT")
    assert hit == (f"…{'x' * 59} ", "Timed out", f" {'y' * 10}")
