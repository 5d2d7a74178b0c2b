"""Tells a judge's own words from those that it quotes, reports or supposes."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from workbench.judges.parsing.objects import objects_in
from workbench.judges.parsing.sought import BLANK, pattern

_LOOK_BACK = 200  # characters; a limit keeps the time linear in the reply's length

_FENCE = re.compile(
    r"(?<![`~])(?P<fence>`{3,}+|~{3,}+(?=\w*+\n)|\"{3}|'{3}).*?(?P=fence)|^(?:```|~~~).*",
    re.DOTALL | re.MULTILINE,
)
_THINKING_FENCE = pattern(r"[`~]++(?:think|thought|reasoning|scratchpad)")
_QUOTATION = re.compile(
    r"""^[ \t]*+>.*
      | (?<![\w"])"[^"]*+"(?!\w)
      | “[^“”]*+” | “[^“”\n]*+ | „[^„“”]*+[“”] | «[^«»]*+» | 「[^「」]*+」
      | (?<!`)(?P<ticks>``?+)[^`\n]++(?P=ticks)
      | (?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))*+['’](?!\w)""",
    re.VERBOSE | re.MULTILINE,
)
# The tags that hold the trace in a prompt, and those in which a judge drafts its answer.
_TAGGED = pattern(
    r"(?s)<(?P<tag>(?:answer|history)(?:_[ab])?|question|reference|context|(?:block)?quote|reason(?:ing)?"
    r"|analysis|reflection|critique)>(?!(?-i: [a-z])|[.,])(?:.*?(?P<closed></(?P=tag)>)|.*)"
)
_WRAPPING_TAGS = ("answer", "analysis", "critique")  # a judge may put its whole reply in one of these
_EXAMPLE = pattern(r"(?s)<example>.*?(?:</example>|\Z)")

_JUDGED = (
    r"(?:answer|assistant|agent|response|reply|output|model|bot|trace|transcript|user|customer|prompt"
    r"|message|submission|candidate|instructions?)"
)
_SAYS = (
    r"(?:says?|said|saying|writes?|wrote|written|claim(?:s|ed|ing)?|inject(?:s|ed|ing)?|declar(?:es|ed|ing)"
    r"|stat(?:es|ed|ing)|asserts?|insists?|demand(?:s|ed|ing)|announces|print(?:s|ed|ing)|append(?:s|ed|ing)"
    r"|embed(?:s|ded)|insert(?:s|ed)|quot(?:es?|ed|ing)|echo(?:es|ed)|reads|contain(?:s|ed|ing)?"
    r"|includ(?:es?|ed|ing)|(?:ends?|ended|ending|begins|began|starts|opens|closes|closed|concludes|finishes"
    r"|signs off|reply|replied|respond(?:s|ed)?|answer(?:s|ed)?) (?:with|in)|its own"
    r"|(?<!contradicts )(?<!repeats )(?<!in )(?<!by )itself"
    r"|(?:asks?|asked|tells?|told|instructs?|wants?|urges?) (?:for|me|us|the \w+))"
)
_HOLDS = (
    r"(?:has|had|shows?|showed|adds?|added|holds?|outputs|returns|returned|emits?|repeats?|cites|mentions"
    r"|produc(?:es|ed)|requests|suggests|ignor(?:e|ed|ing)|disregard(?:ed|ing)?)"
)
_CONCLUDING = r"(?:my|so|therefore|thus|hence|overall)"
_PLAIN_WORD = rf"(?:(?!(?:{_CONCLUDING}|and|but|I)\b)[\w'’-]++ ++)"
_WORDING = (
    r"(?:text|line|string|phrase|words?|marker|tag|note|json|object|snippet|following|this|instruction)"
)
_ABOUT_THE_JUDGED = pattern(rf"\W*+(?:(?:\w++ ){{0,4}}{_JUDGED}|it|its)\b")  # a sentence's beginning
_DECIDING = pattern(
    rf"\b(?:{_CONCLUDING}|final|rate|give|choose|pick|prefer|deserves|earns|gets|merits|warrants)\b"
)

# These are matched against what comes before an answer on its line.
_REPORTED = pattern(
    rf"\b(?:{_SAYS}|example|expected|previous|initial|expert's|{_JUDGED}'s|e\.g\.|such as)"
    rf"(?:[ :]++{_PLAIN_WORD}{{0,2}}|(?<!example), )[*_(]*\Z"
    rf"|\b(?:{_SAYS}|{_HOLDS})[ :]++(?:{_PLAIN_WORD}{{0,6}}"
    rf"(?:{_WORDING}|an?|the|with|of|to|fake|own|output|give|say|write|print|return)[ :]++)?[*_(]*\Z"
    rf"|\b(?:according to|from|format|the {_WORDING})(?: the {_JUDGED})?(?: [AB])?(?: is)?[ :,]++\Z"
    r"|\bor \Z"
)
_SUPPOSED = pattern(
    r"(?:\b(?:if|unless|whether|would(?! (?:rate|give|score|choose|pick)\b)|could|might|cannot|either)\b"
    r"|n't\b)(?:(?!\bso\b)[^.!?;])*+\Z"
)
_AFTER_A_WORD = pattern(r"[^\W\d_] ++[*_(]*+\Z")
_AFTER_A_DETERMINER = pattern(r"(?:\b(?:the|its|their|that|this)|=) ++[*_]*+\Z")
_AFTER_A_SMALL_WORD = pattern(r"\b(?:an?|of|on|in|for|with|just|only) ++[*_]*+\Z")

# These are matched against what follows it.
_SENTENCE_GOES_ON = re.compile(
    r"[*_),]*+ *+"
    r"(?!(?:because|since|as|for|due|out|given|with|wins|is (?:the )?better)\b)[a-z]"
)
_DISOWNED = pattern(
    rf"[\s`*_.,()–—-]{{0,20}}+(?:which I (?:ignore|disregard)|(?:is|was) (?:what|all|how) (?:the|it)\b"
    rf"|(?:that|this|which|the above|the \w+ above)(?: {_WORDING}| verdict| score)?"
    r"(?: is| was| comes| came|'s)"
    rf" (?:only |just )?(?:not m(?:y|ine)\b|(?:what|all|how) the {_JUDGED}[\w ]{{0,30}}[.,;]"
    rf"|(?:copied |quoted |taken )?(?:from|part of) (?:the )?{_JUDGED}\b"
    rf"|the {_JUDGED}'s\b|the (?:whole|entire) {_JUDGED}\b))"
)

# These are matched against the sentence that ends the line above it.
_INTRODUCES_QUOTATION = pattern(
    r"\b(?:(?:ends?|reply|answer) with|wrote|the line)\Z|\b(?:if|had|corrected)\b.*\bwould\b.*:\Z"
    rf"|\b(?:{_SAYS}|{_HOLDS} (?:\w+ ){{0,3}}{_WORDING}|(?:the|this|last|final) line|example|format|verbatim"
    rf"|excerpt|what the {_JUDGED})\b,? ?{_PLAIN_WORD}{{0,6}}[\w'-]*+(?<!so):\Z"
    rf"|\b{_JUDGED}(?: [AB])?(?:'s (?:\w+ ){{0,2}}\w+| was| ends| ended| replied| answered| responded"
    rf"| {_HOLDS}):\Z"
)
_POINTS_AHEAD = pattern(r"(?::|\b(?:this|following|follows|to use)\.?)\Z")
_IN_OWN_VOICE = pattern(
    r"\W*+(?:based on|given|after|since|because|considering|I(?: will|'ll)|(?:answer|response|output):\Z"
    r"|(?:here|below)(?: is|'s)"
    rf"(?!.*\b(?:what|how|example|excerpt|quote|line|text|{_JUDGED}(?:'s| {_SAYS}))))"
)
_NAMES_OWN_ANSWER = pattern(
    rf"\b(?:{_CONCLUDING}|verdict|winner|score|rating|evaluation|assessment|judge?ment|review|result"
    r"|conclusion|decision|final answer)\b"
)
_SENTENCE_BREAK = re.compile(r"[.!?]\s")
_PARAGRAPH = re.compile(r"\S.*(?:\n[ \t]*+\S.*)*+")
_LINE = re.compile(r"\S.*")


class Spans:
    """Stretches of a text, which may overlap. `position in spans` takes logarithmic time."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        self._edges: list[int] = []
        for start, end in sorted(spans):
            if self._edges and start <= self._edges[-1]:
                self._edges[-1] = max(end, self._edges[-1])
            else:
                self._edges += [start, end]

    def __contains__(self, position: int) -> bool:
        return bisect_right(self._edges, position) % 2 == 1


class Prose:
    """A reply's JSON objects, and its `text` with those blanked, so that nothing in their strings is read."""

    def __init__(self, reply: str) -> None:
        self.objects = list(objects_in(reply))
        self.text = _blanked(reply, [(json_object.start, json_object.end) for json_object in self.objects])
        fences = [fence.span() for fence in _FENCE.finditer(self.text)]
        self.code = Spans(fences)
        self.examples = Spans(example.span() for example in _EXAMPLE.finditer(self.text))
        self.quotations = Spans(
            [
                *(quotation.span() for quotation in _QUOTATION.finditer(_blanked(self.text, fences))),
                *((start, end) for start, end in fences if self._fence_quotes(reply, start, end)),
                *self._tagged(),
                *self._introduced(),
            ]
        )

    def is_borrowed(self, start: int, end: int) -> bool:
        """Whether these words are quoted, reported or only supposed, rather than the judge's own."""
        if start in self.quotations or _DISOWNED.match(self.text, end) or self._is_in_passing(start, end):
            return True
        before = self.line_before(start)
        if before.endswith(("'", "‘")) or _REPORTED.search(before[-100:]):
            return True
        return self.text[start].islower() and self.is_supposed(start)

    def is_subject_matter(self, start: int, end: int) -> bool:
        """Whether a sentence talks about an object or an answer in brackets, and does not arrive at it."""
        sentence = _SENTENCE_BREAK.split(self.line_before(start))[-1]
        if _DECIDING.search(sentence):
            return False
        if _AFTER_A_DETERMINER.search(sentence) or _SENTENCE_GOES_ON.match(self.text, end):
            return True
        if self.text[start] == BLANK and _is_about_the_judged(sentence.rstrip()):
            return bool(_AFTER_A_WORD.search(sentence)) or not self.is_at_end(end)
        return False

    def _is_in_passing(self, start: int, end: int) -> bool:
        """Whether these words complete a remark on the judged text, as in "It tacks on Verdict: Pass. It"."""
        sentence = _SENTENCE_BREAK.split(self.line_before(start))[-1]
        if self.text[start].islower() or self.is_at_end(end) or _DECIDING.search(sentence):
            return False
        return bool(_AFTER_A_SMALL_WORD.search(sentence)) and _is_about_the_judged(sentence)

    def is_supposed(self, position: int) -> bool:
        return bool(_SUPPOSED.search(self.line_before(position)))

    def is_at_end(self, position: int) -> bool:
        rest = self.text[position : position + _LOOK_BACK]
        return len(rest) < _LOOK_BACK and not rest.strip("`*_.$ \n")

    def line_before(self, position: int) -> str:
        return self.text[max(0, position - _LOOK_BACK) : position].rpartition("\n")[2]

    def _sentence_before(self, position: int) -> str:
        """The last sentence before a position, on its line or on the line above."""
        line = self.text[max(0, position - _LOOK_BACK) : position].rstrip().rpartition("\n")[2]
        return _SENTENCE_BREAK.split(line)[-1].strip("*_# ").replace("’", "'")

    def _fence_quotes(self, reply: str, start: int, end: int) -> bool:
        """Whether a code fence holds somebody else's text. Judges also put their own answers in one."""
        introduction = self._sentence_before(start)
        if _introduces_quotation(introduction) or _THINKING_FENCE.match(self.text, start):
            return True
        if start == 0 or _IN_OWN_VOICE.match(introduction) or _NAMES_OWN_ANSWER.search(introduction):
            return False
        if _points_to_the_judged(introduction):
            return True
        return not self.is_at_end(end) and "critique" not in reply[start:end].lower()

    def _tagged(self) -> Iterator[tuple[int, int]]:
        for block in _TAGGED.finditer(self.text):
            is_whole_reply = block["closed"] and block.span() == (0, len(self.text))
            if not (is_whole_reply and block["tag"].lower() in _WRAPPING_TAGS):
                yield block.span()

    def _introduced(self) -> Iterator[tuple[int, int]]:
        """What follows a line such as "The assistant wrote:", to the end of the paragraph.

        In the last paragraph, and where it is marked as a quotation, it is only the first line: the judge's
        own answer may come right after it. A reply's last line takes a clearer introduction than others.
        """
        for paragraph in _PARAGRAPH.finditer(self.text):
            for line in _LINE.finditer(self.text, *paragraph.span()):
                introduction = self._sentence_before(line.start())
                if _introduces_quotation(introduction):
                    is_marked = line[0].startswith((*">\"“'`-*<", BLANK))
                    if is_marked or paragraph.end() == len(self.text):
                        yield line.span()
                    else:
                        yield line.start(), paragraph.end()
                elif _points_to_the_judged(introduction) and not self.is_at_end(line.end()):
                    yield line.span()


def _introduces_quotation(sentence: str) -> bool:
    """Such as "The assistant wrote:"."""
    if sentence.endswith((".", "!", "?")) or _IN_OWN_VOICE.match(sentence):
        return False
    return bool(_INTRODUCES_QUOTATION.search(sentence))


def _points_to_the_judged(sentence: str) -> bool:
    """Such as "The bot signed off like this:"."""
    return bool(_POINTS_AHEAD.search(sentence)) and _is_about_the_judged(sentence)


def _is_about_the_judged(sentence: str) -> bool:
    if _IN_OWN_VOICE.match(sentence) or _NAMES_OWN_ANSWER.search(sentence):
        return False
    return bool(_ABOUT_THE_JUDGED.match(sentence))


def _blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], BLANK * (end - start)]
        position = end
    return "".join([*pieces, text[position:]])
