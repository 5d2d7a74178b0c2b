"""A run's result in the words that the page and the command share."""

from collections.abc import Mapping, Sequence

from workbench.core.plain import causes_in_words, counted
from workbench.core.verdicts import Cause
from workbench.models.prices import dollars
from workbench.prompts.parts import PARTS

LONG_SILENCE_SECONDS = 10


def no_verdict_sentence(causes: Mapping[Cause, int]) -> str:
    return f"No verdict on {sum(causes.values()):,}: {causes_in_words(causes)}." if causes else ""


def estimate_sentence(cost: float | None) -> str:
    if cost is None:
        return "The cost is unknown: this model has no list price."
    return f"Estimated cost: {dollars(cost)}." if cost else ""


def unasked_sentence(causes: Mapping[Cause, int]) -> str:
    if not causes:
        return ""
    return f"About {sum(causes.values()):,} will get no verdict, at no cost: {causes_in_words(causes)}."


def ahead_sentence(
    to_judge: int, total: int, cost: float | None, unasked: Mapping[Cause, int], note: str
) -> str:
    count = f"{to_judge:,} of {counted(total, 'trace')} to judge."
    return " ".join(filter(None, (count, note, estimate_sentence(cost), unasked_sentence(unasked))))


def asked_dear_sentence(asked: int | None, total: int) -> str:
    if asked is None or not total:
        return ""
    return f"{asked:,} of {counted(total, 'trace')} went to the dear judge ({asked / total:.0%})."


def calls_sentence(calls: int, cost: float | None) -> str:
    return f"{counted(calls, 'new call')}. {estimate_sentence(cost)}".strip()


def unseen_sentence(parts: Sequence[str]) -> str:
    """`parts` are those that the traces have and the template leaves out."""
    listed = ", ".join(PARTS[part].lower() for part in parts)
    return f"The judge does not see these parts of your traces: {listed}."


def progress_note(cost: float | None, seconds_left: float | None) -> str:
    spent = "cost unknown" if cost is None else f"{dollars(cost)} spent"
    if seconds_left is None:
        return spent
    if seconds_left < 100:
        return f"{spent}, about {seconds_left:.0f} s left"
    return f"{spent}, about {seconds_left / 60:,.0f} min left"


def trouble_sentence(failed_attempts: int, last_failure: str, silent_seconds: float) -> str:
    sentences = []
    if silent_seconds >= LONG_SILENCE_SECONDS:
        sentences.append(f"The model has sent nothing for {silent_seconds:,.0f} s.")
    if failed_attempts:
        sentences.append(f"{counted(failed_attempts, 'attempt')} failed. Last error: {last_failure.strip()}")
    return " ".join(sentences)
