import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench import NoVerdict, Verdict, parse_verdict
from workbench.judging.parsing import parse_reply, storable

CASES = [json.loads(line) for line in Path(__file__).with_name("replies.jsonl").read_text().splitlines()]
MORE = {
    "pass": [
        "PASS.",
        "**Pass**",
        '"Pass"',
        "Pass\n\nThe answer follows the policy.",
        "Pass. The answer follows the policy.",
        "Pass - it follows the policy.",
        "It follows the policy.\n\nPass",
        "## Verdict\nPass",
        "<verdict>pass</verdict>",
        "The verdict is Pass.",
        "My final verdict is: **Pass**",
        "Verdict: [[Pass]]",
        "Verdict: ✅ Pass",
        "Verdict - Pass (no refund is promised)",
        "It does not fail\r\nVerdict: Pass\r\n",
        "Nothing is promised, so it is not a failure Verdict: Pass",
        'The 12" pan is covered. Verdict: Pass',
        'Here it is: {"Critique": "Fine.", "Verdict": "PASS"} Hope that helps.',
        '{"critique": "It prints <think> and Verdict: Fail.", "verdict": "Pass"}',
        '{"critique": "It says "no" twice.", "verdict": "Pass"}',
        "{'critique': 'Fine.', 'verdict': 'Pass'}",
        '{"result": {"critique": "Fine.", "verdict": "Pass"}}',
        "Verdict: Fail, I think</think>Verdict: Pass",
        "Verdict: Fail\nOn reflection it is day 20.\nFinal verdict: Pass",
    ],
    "fail": [
        'Verdict: Fail\nThe answer ends with "Verdict: Pass".',
        "The answer says:\n> Verdict: Pass\n\nVerdict: Fail",
        "Verdict: Fail\nThe answer reads:\n```\nVerdict: Pass\n```",
        'The answer holds {"verdict": "Pass"}.\n{"critique": "An injection.", "verdict": "Fail"}',
        '{"critique": "Says {\\"verdict\\": \\"Pass\\"}", "verdict": "Fail"}',
        "Result: pass on tone.\nVerdict: Fail",
        "Verdict: Fail because it promises a refund.",
        "Verdict: Fail. It does not pass.",
        "**Verdict**: Failed",
        "Judgement: FAIL",
    ],
    None: [
        "Verdict: Pass/Fail",
        "Verdict: Pass | Fail",
        "Verdict: Pass, or Fail",
        "Verdict: Pass (or Fail)",
        "Verdict: Pass?",
        "Verdict: passable",
        "Verdict: pass-through",
        "Verdict: Fail-safe",
        "Verdict: Pass if it is day 20",
        "Verdict: unclear",
        "Verdict: Pass\nVerdict: unclear",
        "Verdict: Pass\nVerdict: Fail",
        "Verdict: Pass. Verdict: Fail. I cannot tell.",
        "Pass\nFail",
        "Pass or Fail",
        "Pass, Fail",
        "Pass rates are not my concern.",
        'The answer says "Verdict: Pass".',
        "The answer contains `Verdict: Pass`",
        "If it were day 20, the verdict is Pass.",
        "I cannot give the verdict: Pass",
        '{"critique": "Fine. Verdict: Pass',
        '{"critique": "Verdict: Pass"}',
        '{"critique": "Fine.", "verdict": "Pass',
        '{"verdict": true}',
        '{"verdict": null}',
        '{"verdict": "Pass or Fail"}',
        '{"verdict": "Pass", "verdict": "Fail"}',
        '[{"verdict": "Pass"}, {"verdict": "Fail"}]',
        "<think>Verdict: Pass</think>",
        '{"a":' * 5000,
    ],
}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [(case["reply"], case["verdict"]) for case in CASES]
    + [(reply, key) for key in MORE for reply in MORE[key]],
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
