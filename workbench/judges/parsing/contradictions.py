"""Whether a judge takes back an answer that it has stated."""

from workbench.judges.parsing.prose import Prose
from workbench.judges.parsing.sought import CROSSES, Sought, T, pattern
from workbench.judges.parsing.statements import Statement, in_brackets, start_of_lead

_DENIED = pattern(r"\b(?:not|no reason|nothing|never|than|instead of|avoids?)\b[^.!?;,]*+\Z")


def is_contradicted(prose: Prose, sought: Sought[T], statement: Statement[T]) -> bool:
    checks = _is_mismarked, _holds_another_open, _mentions_another, _brackets_another
    return any(check(prose, sought, statement) for check in checks)


def _is_mismarked(prose: Prose, sought: Sought[T], statement: Statement[T]) -> bool:
    """Such as "❌ Pass". A cross that opens the line counts too, but a tick there is only a bullet."""
    marked = prose.text[statement.start : statement.end]
    opening = prose.line_before(statement.start).strip("*_# \ufe0f")
    if opening in CROSSES:
        marked += opening
    return statement.value is not None and sought.is_mismarked(marked, statement.value)


def _holds_another_open(prose: Prose, sought: Sought[T], statement: Statement[T]) -> bool:
    """Such as "could be Fail", on the statement's own line."""
    line_end = statement.end + len(prose.text[statement.end :].partition("\n")[0])
    return any(
        (clause["both"] or sought.value_in(clause) != statement.value)
        and clause.start() not in prose.quotations
        for clause in sought.held_open.finditer(prose.text, statement.start, line_end)
    )


def _mentions_another(prose: Prose, sought: Sought[T], statement: Statement[T]) -> bool:
    """Anywhere after the statement, neither quoting, supposing nor denying it."""
    for form in sought.mentions:
        for mention in form.finditer(prose.text, max(statement.end - 1, 0)):
            start = start_of_lead(prose, sought, mention.start("word"))
            if sought.value_in(mention) != statement.value and _is_meant(prose, start, mention.end()):
                return True
    return False


def _brackets_another(prose: Prose, sought: Sought[T], statement: Statement[T]) -> bool:
    """Brackets with no answer in them may be code or a link, unless they end the reply after a colon."""
    for later in in_brackets(prose, sought):
        if later.start < statement.end or later.value == statement.value:
            continue
        concludes = prose.is_at_end(later.end) and prose.line_before(later.start).endswith(": ")
        is_answer = later.value is not None or (
            concludes and "[[" in prose.text[statement.start : statement.end]
        )
        if is_answer and _is_meant(prose, later.start, later.end):
            return True
    return False


def _is_meant(prose: Prose, start: int, end: int) -> bool:
    return not (
        prose.is_borrowed(start, end)
        or start in prose.code
        or prose.is_supposed(start)
        or _DENIED.search(prose.line_before(start))
    )
