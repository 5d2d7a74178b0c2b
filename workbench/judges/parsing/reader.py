"""The one reader of replies. Where a judge does not clearly give an answer of its own, there is none."""

import re
from dataclasses import dataclass
from typing import Generic

from workbench.core.text import storable
from workbench.core.verdicts import Cause, NoVerdict
from workbench.judges.parsing.contradictions import is_contradicted
from workbench.judges.parsing.objects import sole_object
from workbench.judges.parsing.prose import Prose
from workbench.judges.parsing.reasoning import without_reasoning
from workbench.judges.parsing.sought import Sought, T, as_seen, pattern
from workbench.judges.parsing.statements import Statement, in_fields, statements_in

EMPTY_REPLY = "The reply is empty."
_NEXT_CASE = pattern(r"^[^\w\n/]*+(?:question|example)[:>]")
_CONCLUDES = pattern(r"^[*_#< ]*+\Z|(?:^|[.!] )[*_#< ]*+(?:final|overall)[*_ ]*+\Z")


@dataclass(frozen=True, slots=True)
class Reading(Generic[T]):
    value: T | NoVerdict
    critique: str  # that of the JSON object, or else the reply without its reasoning


def read(reply: str, sought: Sought[T]) -> Reading[T]:
    text = without_reasoning(reply)
    if text is None:
        return _no_answer("The reply ends inside the model's reasoning.", reply)
    if not text:
        return _no_answer(EMPTY_REPLY, reply.strip())
    last, is_settled = _last_statement(text, sought)
    if last is None:
        return _no_answer(f"The reply gives no {sought.noun}.", text)
    if last.value is None:
        return _no_answer(f"The {sought.noun} is not {sought.expected}.", text)
    if not is_settled:
        return _no_answer(f"The reply gives more than one {sought.noun}.", text)
    return Reading(last.value, storable(last.critique or text))


def _no_answer(reason: str, text: str) -> Reading[T]:
    return Reading(NoVerdict(Cause.UNPARSED, reason), storable(text))


def _last_statement(text: str, sought: Sought[T]) -> tuple[Statement[T] | None, bool]:
    """The last statement, and whether the rest of the reply lets it stand."""
    fields = sole_object(text)
    if fields is not None:
        return in_fields(fields, sought, 0, len(text)), True
    prose = Prose(as_seen(text).strip())
    statements = statements_in(prose, sought)
    if not statements:
        return None, False
    last = statements[-1]
    all_agree = all(statement.value == last.value for statement in statements)
    return last, (all_agree or _overrules(prose, statements)) and not is_contradicted(prose, sought, last)


def _overrules(prose: Prose, statements: list[Statement[T]]) -> bool:
    """Whether the last statement replaces the earlier ones.

    It must end the reply, and have a line to itself or be called final. It must not be the second of a list,
    nor belong to a further case that the model made up.
    """

    def concludes(statement: Statement[T]) -> bool:
        return bool(_CONCLUDES.search(prose.line_before(statement.start)))

    earlier, last = statements[-2:]
    words_between = re.search(r"\w{3}", prose.text[earlier.end : last.start].replace("json", ""))
    is_listed = earlier.value not in (None, last.value) and concludes(earlier) and not words_between
    first_clear = next((statement for statement in statements if statement.value is not None), last)
    runs_on = _NEXT_CASE.search(prose.text, first_clear.end, last.start)
    return concludes(last) and prose.is_at_end(last.end) and not (is_listed or runs_on)
