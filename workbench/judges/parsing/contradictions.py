"""Whether a judge takes back a verdict that it has stated."""

import re

from workbench.core.verdicts import Verdict
from workbench.judges.parsing import prose
from workbench.judges.parsing.prose import LEAD_IN, WORD, Statement, pattern

# A verdict that a sentence arrives at, unlike that in "To Pass, it must decline".
_MENTION = re.compile(
    rf"\b(?:(?i:{LEAD_IN}:[ *]*))?(?:PASS|FAIL|Pass|Fail|(?i:a|it|this|answer) (?:pass|fail)(?:e?s)?)"
    r"(?=[*_\]]*(?:[.!:]| *$| \(| -| overall| because))",
    re.MULTILINE,
)
# A clause that only holds a verdict open, as in "could be Fail", unlike "could pass if it declined".
_HELD_OPEN = pattern(
    r"(?:[(\[,;:.–—-]|\b(?:but|though|although|or))[ *_]*+(?:(?:it|this)(?: is|'s)? )?"
    r"(?:(?:could|might|may|should be|maybe|perhaps|possibly|probably|likely|arguably|actually|leaning) )+"
    r"(?:(?:also|well|still|equally|really|be|towards?|to|an?) )*+[*_]*+"
    rf"(?:either )?{WORD}(?P<both> or (?:pass|fail))?[*_]*+(?: too| as well| though| instead)?"
    r" *+(?:[)\].;!?]|,(?! *but\b)|$)"
)
_DENIED = pattern(r"\b(?:not|no reason|nothing|never|than|instead of|avoids?)\b[^.!?;,]*\Z")


def is_contradicted(text: str, statement: Statement) -> bool:
    return any(check(text, statement) for check in (_is_mismarked, _holds_the_other_open, _names_the_other))


def _is_mismarked(text: str, statement: Statement) -> bool:
    """A cross that opens the line counts too. A tick there is only a bullet."""
    opening = prose.line_before(text, statement.start).strip("*_# \ufe0f")
    cross = opening if opening in prose.CROSSES else ""
    return prose.is_mismarked(cross + text[statement.start : statement.end], statement.verdict)


def _holds_the_other_open(text: str, statement: Statement) -> bool:
    """On the verdict's own line."""
    line_end = statement.end + len(text[statement.end :].partition("\n")[0])
    return any(
        (clause["both"] or prose.verdict_of(clause) is not statement.verdict)
        and not prose.is_quoted(text, clause.start())
        for clause in _HELD_OPEN.finditer(text, statement.start, line_end)
    )


def _names_the_other(text: str, statement: Statement) -> bool:
    """Anywhere after the verdict, neither quoting, supposing nor denying it."""
    for mention in _MENTION.finditer(text, statement.end):
        start = mention.start()
        if ("pass" in mention[0].lower()) != (statement.verdict is Verdict.PASS) and not (
            prose.is_borrowed(text, start)
            or prose.in_code(text, start)
            or prose.is_supposed(text, start)
            or _DENIED.search(prose.line_before(text, start)[-200:])
        ):
            return True
    return False
