"""Finds the places where a judge states its own answer: in JSON, after a name, in brackets, or bare."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic

from workbench.judges.parsing.objects import CRITIQUE_KEYS, State
from workbench.judges.parsing.prose import Prose
from workbench.judges.parsing.sought import BLANK, Sought, T, pattern

_WRAPPER_KEYS = ("result", "evaluation", "assessment", "judgement", "judgment", "output", "response")
_ALWAYS_OF_THE_WHOLE = ("verdict", "winner", "better answer")  # unlike "score", as in "Tone score: 3"
_BRACKETED = pattern(
    r"(?P<answer>\[{2,4}+[^\[\]\n]{1,200}+\]{2,4}+(?: ?(?:/|out of) ?\d++)?+)(?!\(\w++:)"  # no link: [[1]](https://…)
    r"|\\boxed\{(?:\\text\{)?(?P<boxed>[^{}\n]{1,200}+)\}++(?=[$.\s\\\]]*+\Z)"
)
_CONDITION = pattern(r"[\"'*_,]*+ ++(?:if|or|unless|otherwise)\b")
_ERROR_MESSAGE = pattern(r"failed\W*[,(–—-]\Z")  # "Result: failed - time-out"

# These are matched against what comes before an answer.
_QUALIFIED = r"\b(?:my|final|overall|total)[\W_]++\Z"
_CONCLUDES = pattern(_QUALIFIED)
_OF_THE_WHOLE = pattern(rf"(?:^|[.!?;]\s)[\W\d_]*+(?:the |step \d\W+)?\Z|\bso[\W_]++\Z|{_QUALIFIED}")
_WRAPPED = re.compile(r"(?:\b(?:a|not|to|would|the|is|as|of)|\b[a-z]+ [A-Z][a-z]+|[=,]) *\n\Z")


@dataclass(frozen=True, slots=True)
class Statement(Generic[T]):
    start: int
    end: int
    value: T | None  # None where an answer's place holds something else
    critique: str = ""


def statements_in(prose: Prose, sought: Sought[T]) -> list[Statement[T]]:
    """The judge's statements, in order. A vaguer form counts only where there is no surer one."""
    objects = list(_in_objects(prose, sought))
    named, led_in = _after_leads(prose, sought)
    bracketed = list(in_brackets(prose, sought))
    if all(statement.value is None for statement in bracketed):
        bracketed = []

    def outside_code(statements: list[Statement[T]]) -> list[Statement[T]]:
        return [statement for statement in statements if statement.start not in prose.code]

    stated = outside_code(named) or outside_code(bracketed) or outside_code(led_in)
    if outside_code(named):
        objects = [item for item in objects if item.critique or item.start not in prose.code]
    if not stated and not objects:
        stated = named or bracketed or led_in
    first_line = sought.alone.fullmatch(prose.text.partition("\n")[0])
    if stated and first_line and sought.may_open_reply:
        stated = [Statement(*first_line.span(), sought.value_in(first_line)), *stated]
    statements = [*objects, *stated, *_unclear_lines(prose, sought)] or _bare(prose, sought)
    return sorted((_unless_an_example(prose, item) for item in statements), key=lambda item: item.start)


def in_fields(fields: dict[str, Any], sought: Sought[T], start: int, end: int) -> Statement[T] | None:
    """What a JSON object states, if it has a key for the answer."""
    values = _values_for(fields, sought)
    critique = next((str(fields[key]) for key in CRITIQUE_KEYS if fields.get(key)), "")
    if not values:
        return None
    if len(values) == 1 and isinstance(values[0], dict):
        return in_fields(values[0], sought, start, end)
    answers = {sought.value_alone(str(value)) for value in values if _is_word(value)}
    if len(answers) != 1 or not all(map(_is_word, values)):
        return Statement(start, end, None)
    return Statement(start, end, answers.pop(), critique)


def in_brackets(prose: Prose, sought: Sought[T]) -> Iterator[Statement[T]]:
    """Such as [[7]], or a closing \\boxed{Pass}."""
    for match in _BRACKETED.finditer(prose.text):
        if prose.is_borrowed(start_of_lead(prose, sought, match.start()), match.end()):
            continue
        if _CONDITION.match(prose.text, match.end()):
            yield Statement(*match.span(), None)
        elif not prose.is_subject_matter(*match.span()):
            yield Statement(*match.span(), sought.value_alone(match["answer"] or match["boxed"]))


def start_of_lead(prose: Prose, sought: Sought[T], position: int) -> int:
    """Where the "Verdict: " before an answer starts. Whoever said that also said the answer."""
    return next(sought.lead_before.finditer(prose.text, max(0, position - 30), position)).start()


def _is_word(value: object) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool)


def _values_for(fields: dict[str, Any], sought: Sought[T]) -> list[Any]:
    for name in sought.keys:
        values = [value for key, value in fields.items() if name.fullmatch(key)]
        if values:
            return values
    if fields.get("error"):
        return []
    return [
        value
        for key, value in fields.items()
        if re.fullmatch(f"(?:final )?{sought.lead_ins}", key.replace("_", " "))
        or (key in _WRAPPER_KEYS and isinstance(value, dict))
    ]


def _in_objects(prose: Prose, sought: Sought[T]) -> Iterator[Statement[T]]:
    """An object or a list that the reply breaks off in is an unclear statement."""
    for json_object in prose.objects:
        span = json_object.start, json_object.end
        statement = in_fields(json_object.fields, sought, *span)
        if json_object.state is State.UNFINISHED and prose.is_at_end(json_object.end):
            statement = Statement(*span, None)
        if statement is None or prose.is_borrowed(*span) or prose.is_subject_matter(*span):
            continue
        is_the_prompts_pattern = statement.critique in ("...", "…") and not prose.is_at_end(statement.end)
        if not is_the_prompts_pattern:
            yield statement
    if prose.objects and prose.text.rstrip(f"{BLANK}, \n").endswith("["):
        yield Statement(len(prose.text), len(prose.text), None)


def _after_leads(prose: Prose, sought: Sought[T]) -> tuple[list[Statement[T]], list[Statement[T]]]:
    """Statements such as "Verdict: Pass", and vaguer ones such as "Result: Pass"."""
    named, led_in = [], []
    for match in sought.stated.finditer(prose.text):
        if _is_of_the_whole(prose, sought, match) and not prose.is_borrowed(*match.span()):
            statement = Statement(*match.span(), sought.value_in(match))
            if match["name"] or "[[" in match["opening"]:
                named.append(statement)
            elif not _ERROR_MESSAGE.search(match[0]):
                led_in.append(statement)
    return named, led_in


def _is_of_the_whole(prose: Prose, sought: Sought[T], match: re.Match[str]) -> bool:
    """Whether it is the answer, unlike "Tone result: Pass", "The score is 3" or a list under "Score"."""
    below_its_name = "\n" in prose.text[match.start() : match.start("word")]
    if below_its_name and not sought.may_open_reply and not _ends_its_line(prose, match.end()):
        return False
    if (match["name"] or "").lower() in _ALWAYS_OF_THE_WHOLE:
        return True
    before = prose.line_before(match.start())[-80:]
    if match["verb"] and "[[" not in match["opening"]:
        return bool(match["name"] and _CONCLUDES.search(before))
    return bool(_OF_THE_WHOLE.search(before))


def _ends_its_line(prose: Prose, position: int) -> bool:
    return not prose.text[position : position + 20].partition("\n")[0].strip()


def _unclear_lines(prose: Prose, sought: Sought[T]) -> Iterator[Statement[T]]:
    """Such as "Verdict: unclear"."""
    for line in sought.named_line.finditer(prose.text):
        is_clear = sought.stated.search(prose.text, line.start(), line.end() + 200)
        if is_clear and is_clear.start() < line.end():
            continue
        if line.start() not in prose.quotations:
            yield Statement(*line.span(), None)


def _bare(prose: Prose, sought: Sought[T]) -> list[Statement[T]]:
    """The bare word at a reply's start or on its last line, where no other line disagrees."""
    text = prose.text
    last_line = text.rfind("\n") + 1
    matches = [sought.alone.fullmatch(text)]
    first_line = text.partition("\n")[0]
    if sought.may_open_reply:
        matches.append(sought.opening.match(text))
    if sought.may_open_reply or first_line.isalnum():  # unlike the heading "**Answer A**"
        matches.append(sought.alone.fullmatch(first_line))
    ending = sought.alone.fullmatch(text, last_line)
    if ending and not (prose.is_borrowed(*ending.span()) or _WRAPPED.search(text[:last_line][-40:])):
        matches.append(ending)
    statements = [Statement(*match.span(), sought.value_in(match)) for match in matches if match]
    values = {statement.value for statement in statements} | set(map(sought.value_alone, text.splitlines()))
    return statements[:1] if len(values - {None}) <= 1 else []


def _unless_an_example(prose: Prose, statement: Statement[T]) -> Statement[T]:
    """An example's answer, echoed from the prompt or made up, leaves the judge's own in doubt."""
    if statement.start in prose.examples:
        return Statement(statement.start, statement.end, None)
    return statement
