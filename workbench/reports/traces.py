"""A list of traces in words."""

from workbench.core.labels import FinalLabel
from workbench.core.plain import CAUSES, counted
from workbench.core.verdicts import Outcome, Verdict

WITHHELD = "Withheld"
NO_LONGER_BLIND = (
    "You can no longer label the traces listed here blind, so an audit needs someone else for them. "
    "If you label alone, audit first and read afterwards."
)


def count_sentence(total: int, sealed: int, awaiting_audit: int) -> str:
    sentences = [f"{counted(total, 'trace')} found."]
    if sealed:
        sentences.append(f"The list never includes the {counted(sealed, 'sealed test trace')}.")
    if awaiting_audit:
        sentences.append(
            f"Verdicts and labels are withheld on {counted(awaiting_audit, 'trace')} that an audit is "
            "waiting for, so no filter by verdict or label finds those."
        )
    return " ".join(sentences)


def verdict_in_words(outcome: Outcome | None, *, withheld: bool) -> str:
    if withheld:
        return WITHHELD
    if outcome is None:
        return "Not judged"
    if isinstance(outcome.verdict, Verdict):
        return outcome.verdict.value.title()
    return f"No verdict ({CAUSES[outcome.verdict.cause]})"


def label_in_words(label: FinalLabel | None, *, withheld: bool) -> str:
    if withheld:
        return WITHHELD
    if label is None:
        return "None"
    if label.verdict is None:
        return "Tied"
    return label.verdict.value.title()


def excerpt(text: str, most: int) -> str:
    """Return the start of the text, on one line."""
    line = " ".join(text[: 10 * most].split())
    return line if len(line) <= most else f"{line[:most]}…"
