"""Finds verdicts in a judge's prose, and tells its own from those that it quotes or supposes."""

import re
from typing import NamedTuple

from workbench.core.verdicts import Verdict


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.MULTILINE)


LEAD_IN = (
    "(?:verdict|judge?ment|decision|conclusion|result|outcome|answer|label|grade|rating|assessment"
    "|evaluation|overall)"
)
WORD = r"(?P<word>pass|fail)(?:ed)?(?![^\W_])"
_TICKS, CROSSES = "✅✔✓", "❌✗✘✖"
_MARKS = f"{_TICKS}{CROSSES}\ufe0f"
_DECORATION = rf"[\s*_`#\"'“”‘’\[\](){_MARKS}]"
# After the word comes the end of its line or sentence, or an explanation that does not take it back.
_ENDS = (
    rf"[*_`\"'”’\])]*+(?:[ \t{_MARKS}]*+(?:$|\}}|<[/|]|(?:\| )?(?:critique|reason\w*|explanation):)"
    r"|[.!;](?!\S)[*_]*"
    r"|(?:,|[ \t]+[-–—(]|[–—]|[ \t]+(?:because|since)\b)"
    r"(?![\s*_]*(?:or|pass|fail|if|unless|but|maybe|partial\w*)\b))"
)
_STATED = pattern(
    rf"(?<![^\W_])(?P<lead>{LEAD_IN})[*_\"']*+"
    r"(?:[ \t]*+[:=：–—-]|(?<!answer)>|(?<=verdict)[ \t]+is:?|[ \t]*+\n)"
    rf"{_DECORATION}{{0,20}}+{WORD}{_ENDS}"
)
_VERDICT_LINE = pattern(r"^[*_# ]*(?:final )?verdict[*_]*:.*\w")
_ALONE = pattern(rf"{_DECORATION}*+{WORD}(?:{_DECORATION}|[.!])*+")
_OPENING = pattern(
    r"[*_#\s]*+(?P<word>pass|fail)[*_]*+(?:[.,!:]|[ \t]+[-–—])[*_]*[ \t]"
    r"(?![\s*_]*(?:(?:or|pass|fail|if)\b|(?:yes|no|n/a|true|false|\d+)\W*$))"
)
_MARKED_ENDING = re.compile(r"(?:\[\[|\\boxed\{(?:\\text\{)?)(?P<word>pass|fail)[\]}$.\s]+\Z", re.IGNORECASE)
_ERROR_MESSAGE = pattern(r"failed\W*[,(–—-]\Z")  # "Result: failed - time-out"

# These are matched against what comes before a verdict.
_OF_THE_WHOLE = pattern(r"(?:(?:^|[.!?;]\s)[\W\d_]*(?:the |step \d\W+)?|\b(?:my|final|overall|so)[\W_]+)\Z")
_REPORTED = pattern(
    r"\b(?:says?|said|contains?|includes?|writes?|wrote|injects?|(?:ends?|reply|answer) with|example|expected"
    r"|previous|initial|expert's)\b[ :]*(?:\w+ +){0,2}\Z|\bor \Z"
)
_SUPPOSED = pattern(
    r"(?:\b(?:if|unless|whether|would|could|might|cannot|either)\b|n't\b)(?:(?!\bso\b)[^.!?;])*\Z"
)
_WRAPPED = re.compile(r"\b(?:a|not|to|would) *\n\Z")
_INTRODUCED = pattern(
    r"\b(?:(?:if|had|corrected)\b[^.!?\n]*\bwould\b[^.!?\n]*:|(?:(?:ends?|reply|answer) with|the line):?)"
    r"[ \t]*\n\s*\Z"
)


class Statement(NamedTuple):
    start: int
    end: int
    verdict: Verdict | None  # None where a verdict's place holds something else
    critique: str = ""


def stated_in(prose: str) -> list[Statement]:
    """Such as "Verdict: Pass"."""
    stated = [
        match
        for match in _STATED.finditer(prose)
        if (_says_verdict(match) or _stands_for_it(prose, match)) and not is_borrowed(prose, match.start())
    ]
    # A code block, or a word other than "verdict", counts only where there is nothing better.
    stated = [match for match in stated if not in_code(prose, match.start())] or stated
    stated = list(filter(_says_verdict, stated)) or stated
    unclear = (
        Statement(*line.span(), None)
        for line in _VERDICT_LINE.finditer(prose)
        if not _STATED.search(prose, line.start(), line.end() + 200)
    )
    if stated and (first_line := _ALONE.fullmatch(prose.partition("\n")[0])):
        stated.insert(0, first_line)
    return [*(Statement(*match.span(), verdict_of(match)) for match in stated), *unclear]


def bare_in(prose: str) -> list[Statement]:
    """The bare word at a reply's start, and on its last line or in brackets at its end."""
    first, last = prose.partition("\n")[0], prose.rfind("\n") + 1
    opening = _OPENING.match(prose) or _ALONE.fullmatch(first)
    ending = _ALONE.fullmatch(prose, last) or _MARKED_ENDING.search(prose, last)
    if ending and (is_borrowed(prose, ending.start()) or _WRAPPED.search(prose[:last][-20:])):
        ending = None
    matches = list(filter(None, (opening, ending)))
    agree = len({*map(verdict_of, matches), *map(verdict_alone, prose.splitlines())} - {None}) == 1
    return [Statement(*match.span(), verdict_of(match)) for match in matches[:1] if agree]


def is_borrowed(text: str, position: int) -> bool:
    """Whether the words here are quoted, or only supposed, rather than the judge's own."""
    before = line_before(text, position)
    return (
        is_quoted(text, position)
        or bool(_REPORTED.search(before[-80:]))
        or bool(_INTRODUCED.search(text[max(0, position - 200) : position]))
        or (text[position].islower() and is_supposed(text, position))
    )


def is_supposed(text: str, position: int) -> bool:
    return bool(_SUPPOSED.search(line_before(text, position)[-200:]))


def is_quoted(text: str, position: int) -> bool:
    before = line_before(text, position)
    return (
        before.lstrip().startswith(">")
        or (before.count('"') % 2 == 1 and '"' in text[position : position + 2000].partition("\n")[0])
        or before.count("“") > before.count("”")
        or before.replace("```", "").count("`") % 2 == 1
        or before.endswith(("'", "‘"))
    )


def verdict_of(match: re.Match[str]) -> Verdict:
    return Verdict.PASS if match["word"][0] in "pP" else Verdict.FAIL


def is_mismarked(said: str, verdict: Verdict | None) -> bool:
    """Such as "❌ Pass"."""
    return any(mark in said for mark in (CROSSES if verdict is Verdict.PASS else _TICKS))


def verdict_alone(value: object) -> Verdict | None:
    word = _ALONE.fullmatch(value) if isinstance(value, str) else None
    return verdict_of(word) if word and not is_mismarked(word[0], verdict_of(word)) else None


def line_before(text: str, position: int) -> str:
    return text[max(0, position - 2000) : position].rpartition("\n")[2]


def _says_verdict(match: re.Match[str]) -> bool:
    return match["lead"].lower() == "verdict"


def _stands_for_it(prose: str, match: re.Match[str]) -> bool:
    """Whether a word stands for "verdict", as in "Result: Pass" but not in "Tone result: Pass"."""
    before = line_before(prose, match.start())[-80:]
    return bool(_OF_THE_WHOLE.search(before)) and not _ERROR_MESSAGE.search(match[0])


def in_code(prose: str, position: int) -> bool:
    return prose.count("```", 0, position) % 2 == 1
