"""A run's result in the words that the page and the command share."""

from collections.abc import Mapping

from workbench.core.verdicts import Cause
from workbench.judging.prices import dollars

_CAUSES = {
    Cause.UNPARSED: "unreadable",
    Cause.TRUNCATED: "cut off",
    Cause.REFUSED: "refused",
    Cause.FILTERED: "filtered",
    Cause.TOO_LONG: "too long for the model",
    Cause.NO_ANSWER: "without an answer",
    Cause.NOT_RECORDED: "not recorded",
    Cause.ERROR: "with an error",
}


def no_verdict_sentence(causes: Mapping[Cause, int]) -> str:
    each = ", ".join(f"{n:,} {_CAUSES[cause]}" for cause, n in causes.items())
    return f"No verdict on {sum(causes.values()):,}: {each}." if causes else ""


def estimate_sentence(cost: float | None) -> str:
    if cost is None:
        return "The cost is unknown: this model has no list price."
    return f"Estimated cost: {dollars(cost)}." if cost else ""
