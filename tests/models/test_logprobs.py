import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.mock_model import logprobs
from workbench.models.providers.logprobs import label_probabilities, tokens_of

ONE_TO_FIVE = ("1", "2", "3", "4", "5")
PASS_FAIL = ("Pass", "Fail")
FOUR = (" 4", {" 4": 0.7, " 5": 0.3})


def read(tokens, labels):
    return {label: p for label, p in label_probabilities(logprobs(tokens), labels).items() if p}


def test_spellings_of_a_label_are_summed():
    found = read([("4", {"4": 0.5, " 4": 0.3, "5": 0.2})], ONE_TO_FIVE)
    assert sum(int(label) * p for label, p in found.items()) == pytest.approx(4.2)


@pytest.mark.parametrize(
    "tokens",
    [
        ["It", " has", (" 2", {" 2": 0.5, " 3": 0.5}), " errors", ".\n", "Score", ":", FOUR],
        ["Score", ":", FOUR, "\n", "It", " misses", " step", " 2", "."],
        ["Step", " 1", " is", " fine", ".", " I", " give", " it", FOUR, " out", " of", " 5", "."],
        ["Rating", ":", " [[", FOUR, "]]", "/", "5"],
        [FOUR, "/", "5"],
        [FOUR, "\n\n", "It", " misses", " step", " 2"],
        ['{"critique": "', "3", ' slips", "score":', FOUR, "}"],
        ["1", ". Clear.\n", "2", ". Short.\n", "**", "Final", " score", ":**", FOUR],
    ],
)
def test_the_final_score_is_read_and_not_a_digit_of_the_critique(tokens):
    assert read(tokens, ONE_TO_FIVE) == pytest.approx({"4": 0.7, "5": 0.3})


@pytest.mark.parametrize(
    ("tokens", "labels"),
    [
        (["It", " has", " 2", " errors"], ONE_TO_FIVE),
        (["Score", ":", " 4", ".", "5"], ONE_TO_FIVE),
        (["Score", ":", " 4", "2"], ONE_TO_FIVE),
        (["Score", ":", " -", "2"], ONE_TO_FIVE),
        (["It", " does", " not", " pass", "."], PASS_FAIL),
        (["The", " passage", " is", " fine"], PASS_FAIL),
        ([("The", {"The": 0.9, "It": 0.1})], PASS_FAIL),
    ],
)
def test_a_reply_that_gives_no_label_has_no_probabilities(tokens, labels):
    assert read(tokens, labels) == {}


def test_a_label_of_two_tokens_multiplies_along_its_path():
    tokens = [("F", {"F": 0.6, "Pass": 0.3, " pass": 0.05, "The": 0.05}), ("ail", {"ail": 0.9, "ine": 0.1})]
    assert read(tokens, PASS_FAIL) == pytest.approx({"Fail": 0.54, "Pass": 0.35})


def test_an_alternative_counts_for_the_only_label_that_it_begins():
    assert read([("Pass", {"Pass": 0.7, "F": 0.2, "For": 0.1})], PASS_FAIL) == pytest.approx(
        {"Pass": 0.7, "Fail": 0.2}
    )


def test_negative_labels():
    tokens = ["Score", ":", (" -", {" -": 0.5, " 1": 0.3, " 0": 0.2}), ("1", {"1": 0.6, "2": 0.4})]
    assert read(tokens, ("-2", "-1", "0", "1", "2")) == pytest.approx(
        {"-1": 0.3, "-2": 0.2, "0": 0.2, "1": 0.3}
    )


@pytest.mark.parametrize("taken", ["0", "."])
def test_ten_is_told_from_one_whichever_was_written(taken):
    tokens = [("1", {"1": 0.8, "9": 0.2}), (taken, {"0": 0.75, ".": 0.25})]
    assert read(tokens, tuple(map(str, range(1, 11)))) == pytest.approx({"10": 0.6, "1": 0.2, "9": 0.2})


def test_a_space_that_is_its_own_token_competes_with_spaced_labels():
    tokens = ["Score", ":", (" ", {" ": 0.8, " 5": 0.2}), ("4", {"4": 0.5, "3": 0.5})]
    assert read(tokens, ONE_TO_FIVE) == pytest.approx({"5": 0.2, "4": 0.4, "3": 0.4})


def test_single_letters_keep_their_case_and_the_sentinel_is_zero():
    assert read([("m", {"m": 0.7, "M": 0.3, " M": 0})], ("m", "M")) == pytest.approx({"m": 0.7, "M": 0.3})


_TOKENS = st.sampled_from(["1", "0", " 1", "10", "-", " -", "2", " ", ".", "\n", "Score:", "", "é", "/"])


@given(st.lists(st.lists(_TOKENS, min_size=1, max_size=5, unique=True), min_size=1, max_size=6))
def test_probabilities_never_add_up_to_more_than_one(positions):
    tokens = [(options[0], dict.fromkeys(options, 1 / len(options))) for options in positions]
    assert 0 <= sum(read(tokens, ("-1", "0", "1", "2", "10")).values()) <= 1 + 1e-9


@pytest.mark.parametrize("stop", ["<|im_end|>", "</s>", "<end_of_turn>", ""])
def test_a_stop_token_is_not_text_but_still_tells_one_from_ten(stop):
    tokens = logprobs([("1", {"1": 0.8, "9": 0.2}), (stop, {stop: 0.25, "0": 0.75})])
    assert label_probabilities(tokens_of("1", tokens), ("1", "9", "10")) == pytest.approx(
        {"10": 0.6, "1": 0.2, "9": 0.2}
    )


def test_a_label_in_hidden_reasoning_is_not_read():
    tokens = logprobs(["Verdict:", " Fail", "\n</think>", "Hard", " to", " say", "</s>"])
    assert label_probabilities(tokens_of("Hard to say", tokens), PASS_FAIL) == {}
