import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench import NoVerdict, Verdict, parse_verdict
from workbench.core.text import storable
from workbench.judges.parsing.verdicts import parse_reply

CASES = [
    json.loads(line)
    for name in ("replies.jsonl", "more_replies.jsonl")
    for line in Path(__file__).with_name(name).read_text().splitlines()
]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [(case["reply"], case["verdict"]) for case in CASES] + [('{"a":' * 5000, None)],
    ids=lambda value: ascii(value)[:50],
)
def test_replies(reply, expected):
    found = parse_verdict(reply)
    assert isinstance(found, NoVerdict) if expected is None else found is Verdict(expected)


@given(
    st.lists(st.text() | st.sampled_from(["Verdict: Pass", '{"verdict": "Fail"}', "</think>", "\n"])),
    st.sampled_from(Verdict),
)
def test_nothing_in_a_critique_changes_the_verdict(pieces, verdict):
    critique = "Why: " + "".join(pieces)
    assert parse_reply(json.dumps({"critique": critique, "verdict": verdict.value})) == (
        verdict,
        storable(critique),
    )


def test_a_critique_can_always_be_stored():
    assert parse_reply(r'{"critique": "a\u0000b\ud83d", "verdict": "Pass"}')[1] == "a\ufffdb\ufffd"
