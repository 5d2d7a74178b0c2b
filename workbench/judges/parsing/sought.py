"""What a reply is read for, and the patterns that find it. One reader serves every kind of answer."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from workbench.scoring.scale import NUMBER

T = TypeVar("T")

TICKS, CROSSES = "✅✔✓", "❌✗✘✖"
BLANK = "\0"  # stands in prose for each character of a JSON object
_MARKS = f"{TICKS}{CROSSES}\ufe0f"
_DECORATION = rf"[\s*_`#\"'“”‘’\[\](){_MARKS}]"
_INVISIBLE = (
    "[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    "\U000e0000-\U000e007f]"
)
# Between other letters, or within an emoji, such characters have a meaning.
_INVISIBLE_BY_ASCII = re.compile(
    rf"(?<![^\0-\x7f]){_INVISIBLE}++|(?<!{_INVISIBLE}){_INVISIBLE}++(?![^\0-\x7f])"
)
_LOOKALIKES = str.maketrans(
    dict.fromkeys("\u00a0\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))), " ")
    | {"\u2028": "\n", "\u2029": "\n", "−": "-"}
)


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.MULTILINE)


def as_seen(text: str) -> str:
    """The text without invisible characters, and with plain spaces, line breaks and minus signs."""
    if text.isascii():
        return text
    return _INVISIBLE_BY_ASCII.sub("", text).translate(_LOOKALIKES)


@dataclass(frozen=True)
class Sought(Generic[T]):
    """One kind of answer. `word`, `lead_ins` and `mention` are regular expressions."""

    noun: str  # what messages call it
    expected: str  # what messages say that it should be
    word: str  # an answer, such as Pass
    meaning: Callable[[str], T | None]  # of a match of `word`
    names: tuple[str, ...]  # what introduces an answer, as a JSON key or before a colon; the surest first
    lead_ins: str  # what may stand for a name where the reply uses none
    mention: str = "(?!)"  # a sentence that arrives at an answer, which is its group `word`
    top: float | None = None  # the 10 in "7/10"
    wrong_marks: Mapping[T, str] = field(default_factory=dict)  # such as the cross in "❌ Pass"
    may_open_reply: bool = False  # "Pass. It is fine" gives an answer, but "1. It is fine" begins a list

    def value_in(self, match: re.Match[str]) -> T | None:
        """The answer in a match of any pattern that holds `answer`."""
        out_of = match.groupdict().get("out_of")
        if out_of and float(out_of) != self.top:
            return None
        return self.meaning(match["word"])

    def value_alone(self, text: str) -> T | None:
        """The answer in a text that holds nothing else."""
        match = self.alone.fullmatch(as_seen(text))
        if not match:
            return None
        value = self.value_in(match)
        if value is None or self.is_mismarked(text, value):
            return None
        return value

    def is_mismarked(self, text: str, value: T) -> bool:
        return any(mark in text for mark in self.wrong_marks.get(value, ""))

    @cached_property
    def answer(self) -> str:
        out_of = rf"[\]*_ ]{{0,6}}+\(?(?:/|out of) ?(?P<out_of>{NUMBER})"
        return rf"(?P<word>{self.word})(?![^\W_]|\.\d)(?:{out_of})?+"

    @cached_property
    def alone(self) -> re.Pattern[str]:
        return pattern(rf"{_DECORATION}*+{self.answer}(?:{_DECORATION}|[.!])*+")

    @cached_property
    def stated(self) -> re.Pattern[str]:
        """Such as "Verdict: Pass", up to the end of its line or sentence or the start of an explanation."""
        lead = rf"(?<![^\W_])(?:(?P<name>{'|'.join(self.names)})|{self.lead_ins})[*_\"']*+"
        aside = r"(?: \([^()\n]{1,20}\)[*_]*+)?"
        link = r"(?:[ \t]*+(?:[:=：–—]|-(?!\d))|(?<!answer)>|[ \t]++(?P<verb>is):?|[ \t]*+\n)"
        line_ends = rf"[ \t{_MARKS}]*+(?:$|[}}{BLANK}]|<[/|]|(?:\| )?(?:critique|reason\w*|explanation):)"
        explains = r"(?:,|[ \t]++(?:[-–—(]|(?:because|since)\b)|[–—]|(?<=\]\])[ \t])"
        return pattern(
            rf"{lead}{aside}{link}(?P<opening>{_DECORATION}{{0,20}}+){self.answer}[*_`\"'”’\])]*+"
            rf"(?:{line_ends}|[.!;](?!\S)[*_]*|{explains}(?!{self._takes_back}))"
        )

    @cached_property
    def lead_before(self) -> re.Pattern[str]:
        """The "Verdict: " and the brackets that end the text before an answer."""
        return pattern(rf"(?:\b(?:{'|'.join(self.names)}|{self.lead_ins})[*_]*+:[ *_]*+)?\[*+\Z")

    @cached_property
    def named_line(self) -> re.Pattern[str]:
        """A line that should state an answer, whatever it holds."""
        return pattern(rf"^[*_# ]*+(?:final |overall )?(?:{'|'.join(self.names)})[*_]*+:.*\w")

    @cached_property
    def opening(self) -> re.Pattern[str]:
        """Such as "Pass. It is fine", but not "Pass: no" or "Failed: time-out"."""
        return pattern(
            rf"[*_#\s]*+{self.answer}(?<!ed)[*_]*+(?:[.,!:]|[ \t]++[-–—])[*_]*+[ \t]"
            rf"(?!{self._takes_back}|[\s*_]*+(?:yes|no|n/a|true|false|\d+)\W*$)"
        )

    @cached_property
    def held_open(self) -> re.Pattern[str]:
        """A clause such as "could be Fail", but not "could pass if it declined"."""
        return pattern(
            r"(?:[(\[,;:.–—-]|\b(?:but|though|although|or))[ *_]*+(?:(?:it|this)(?: is|'s)? )?"
            r"(?:(?:could|might|may|should be|maybe|perhaps|possibly|probably|likely|arguably|actually"
            r"|leaning) )++(?:(?:also|well|still|equally|really|be|towards?|to|an?(?= \w)) )*+[*_\[]*+"
            rf"(?:either )?{self.answer}(?P<both> or (?:{self.word}))?[*_]*+"
            r"(?: too| as well| though| instead)? *+(?:[)\].;!?]|,(?! *but\b)|$)"
        )

    @cached_property
    def mentions(self) -> tuple[re.Pattern[str], ...]:
        """What arrives at an answer without stating one: a correction, a line of its own, or `mention`."""
        correction = (
            r"\b(?:actually|correction|wait|no(?=,)|rather|I meant?|make (?:that|it)|on reflection)[,:]? ++"
            r"(?:(?:it|this|that)(?: is|'s| should be) )?(?:an? )?[*_\[]*+"
            rf"{self.answer}[*_\]]*+(?:[.!]| *+$)"
        )
        own_line = rf"^(?<!(?-i:[a-z=:,])\n)[*_ ]*+{self.answer}[*_.!\s]*+\Z"
        return pattern(correction), pattern(own_line), pattern(self.mention)

    @cached_property
    def keys(self) -> tuple[re.Pattern[str], ...]:
        """The JSON keys of each of `names`."""
        keys = (name.replace(" ", "[ _]?") for name in self.names)
        return tuple(pattern(rf"(?:(?:final|overall)[ _]?)?{key}") for key in keys)

    @property
    def _takes_back(self) -> str:
        """What follows an answer and leaves it open, such as "or Fail". "Pass holders" is only a topic."""
        other_answer = rf"(?:{self.word})(?![^\W_])(?! (?!(?:if|unless|when|otherwise|or|on|for)\b)[^\W\d])"
        return rf"[\s*_\[]*+(?:(?:or|if|unless|but|maybe|partial\w*)\b|{other_answer})"
