from hypothesis import given
from hypothesis import strategies as st

from workbench.core.diff import Change, marked_diff, word_diff

texts = st.text("ab \n.,é")


@given(texts, texts)
def test_a_diff_spells_both_texts(old, new):
    pieces = list(word_diff(old, new))
    assert "".join(words for change, words in pieces if change is not Change.ADDED) == old
    assert "".join(words for change, words in pieces if change is not Change.REMOVED) == new


def test_whole_words_are_marked():
    assert marked_diff("After 30 days, 5%s.", "After 60 days, 5%s.") == "After [-30-]{+60+} days, 5%s."
