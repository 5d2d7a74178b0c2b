"""Reads Pass or Fail in a judge's reply."""

from workbench.core.verdicts import NoVerdict, Verdict
from workbench.judges.parsing.objects import json_objects
from workbench.judges.parsing.reader import read
from workbench.judges.parsing.reasoning import without_reasoning
from workbench.judges.parsing.sought import CROSSES, TICKS, Sought

__all__ = ["MIN_LABEL_MASS", "json_objects", "parse_reply", "parse_verdict", "without_reasoning"]

MIN_LABEL_MASS = 0.1  # below it the model meant to say something else, and the labels' ratio is noise

_LEAD_INS = (
    "(?:judge?ment|decision|conclusion|result|outcome|answer|label|grade|rating|assessment"
    "|evaluation|overall)"
)
# A sentence arrives at a verdict through one of these. After any other word, as in "the Season Pass" or
# "sold a pass", the word is a topic.
_LINK = (
    r"(?:^|[^\w\s\"”’)/-]|\s-|\b(?:is|s|be|was|as|to|it|this|that|so|but|or|then|thus|hence|therefore|say"
    r"|means?|go with|choose|pick|gets?|deserves|earns|merits|warrants|becomes|remains|must|should|does|will"
    r"|maybe|perhaps|overall|verdict|still|now|no|wait"
    r"|(?:actual|real|clear|definite|ultimate|probab|like)ly)\b)"
)
_MENTION = (
    rf"(?:{_LINK}[ *_\[]{{0,9}}+(?:an? (?:(?-i:[a-z]++) (?=(?-i:[PF])))?[*_]{{0,3}}+|(?=(?-i:[PF])))"
    rf"|\b(?:it|this|answer) |\b(?:verdict|{_LEAD_INS}):[ *]{{0,9}}+)"
    r"(?P<word>(?a:pass|fail))(?:e?s)?(?=[*_\]]*+(?:[.!:]| *+$| \(| -| overall| because))"
)
_VERDICT = Sought(
    noun="verdict",
    expected="Pass or Fail",
    word="(?a:(?:pass|fail)(?:ed)?)",
    meaning=lambda word: Verdict(word.casefold().removesuffix("ed")),
    names=("verdict",),
    lead_ins=_LEAD_INS,
    mention=_MENTION,
    wrong_marks={Verdict.PASS: CROSSES, Verdict.FAIL: TICKS},
    may_open_reply=True,
)


def parse_verdict(reply: str) -> Verdict | NoVerdict:
    """Pass or Fail from a JSON object or a line such as "Verdict: Pass"; otherwise NoVerdict, with why."""
    return read(reply or "", _VERDICT).value


def parse_reply(reply: str) -> tuple[Verdict | NoVerdict, str]:
    """The verdict and the critique. Without a verdict, the critique is the whole reply."""
    reading = read(reply or "", _VERDICT)
    return reading.value, reading.critique
