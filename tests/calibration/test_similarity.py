import math

import pytest

from workbench.calibration.similarity import Pool, novelty
from workbench.core.labels import Scope
from workbench.core.traces import Message, Trace


def answered(id_, answer, passage):
    return Trace(id_, "What does it say?", answer, context=(passage,))


def test_novelty_counts_the_words_that_no_other_part_of_the_trace_has():
    passage = "filler " * 1000 + "The shop opens at nine."
    trace = answered("t", "It opens at TEN, sadly.", passage)
    assert novelty(trace, Scope.ANSWER) == pytest.approx([math.log1p(23), math.log1p(2), 2 / 5])
    assert novelty(trace._replace(answer=None), Scope.ANSWER) == [0, 0, 0]


def test_an_unsupported_answer_comes_first_though_it_shares_no_word_with_a_known_failure():
    """The passages begin with so much else that only novelty can tell."""
    filler = "filler " * 400
    pool = [answered(f"s{n}", f"fact{n} holds{n}", f"{filler} fact{n} holds{n}") for n in range(10)]
    pool.append(answered("unsupported", "story9 lives9", f"{filler} fact holds"))
    failures = [answered("f", "cats sing", f"{filler} dogs bark")]
    passes = [answered("p", "cows moo", f"{filler} cows moo")]
    assert Pool(pool, Scope.ANSWER).ranked(failures, passes)[0] == "unsupported"


def test_a_conversation_is_ranked_by_all_that_the_assistant_did():
    def run(id_, call):
        history = (Message("user", "Help."), Message("tool_call", call), Message("tool_result", "ok"))
        return Trace(id_, "Thanks.", None, history=history)

    pool = [run("careful", "look_up(order)"), run("rash", "cancel(order)"), run("slow", "look_up(user)")]
    known = [run("f", "cancel(user)")], [run("p", "look_up(item)")]
    assert Pool(pool, Scope.CONVERSATION).ranked(*known)[0] == "rash"
    assert Pool(pool, Scope.ANSWER).ranked(*known)[0] == "careful"
