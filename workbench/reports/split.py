"""The split's class counts in words."""

from collections.abc import Mapping

from workbench.calibration.split import WANTED_IN_TEST
from workbench.core.labels import Part
from workbench.core.plain import counted
from workbench.core.verdicts import Verdict
from workbench.reports.document import Table

_FEW_GROUPS = 20
_USES = {
    Part.TRAIN: "Examples in the judge's prompt",
    Part.DEV: "Tuning the judge",
    Part.TEST: "Sealed, for the final measurement",
}


def counts_table(counts: Mapping[Part, Mapping[Verdict, int]]) -> Table:
    rows = [
        (part.title(), f"{n[Verdict.PASS]:,}", f"{n[Verdict.FAIL]:,}", _USES[part])
        for part, n in counts.items()
    ]
    return Table(("Part", "Pass", "Fail", "Used for"), rows)


def needs_sentence(needs: Mapping[Verdict, int], hunted: Mapping[Verdict, int]) -> str:
    nouns = {Verdict.FAIL: ("more failure", ""), Verdict.PASS: ("more pass", "more passes")}
    missing = [counted(needs[label], *noun) for label, noun in nouns.items() if needs[label]]
    if not missing:
        return f"Test has at least {WANTED_IN_TEST} failures and {WANTED_IN_TEST} passes."
    sentence = f"Test needs {' and '.join(missing)} to reach {WANTED_IN_TEST} of each."
    if not any(hunted.values()):
        return sentence
    apart = counted(sum(hunted.values()), "hunted trace")
    return f"{sentence} Label those from the Random queue: the {apart} in test cannot correct a pass rate."


def held_out_sentence(held_out: int) -> str:
    return (
        f"In no part: {counted(held_out, 'labelled trace')}. Each is tied to two parts, or was picked by a "
        "judge's verdict and joins test only if the Random queue comes to it."
    )


def few_groups_sentence(groups: int, test: Mapping[Verdict, int]) -> str:
    """Warn if the number of traces would flatter the test split, and otherwise say nothing."""
    if not 0 < groups < min(_FEW_GROUPS, sum(test.values()) / 2):
        return ""
    sources = counted(groups, "conversation or question", "conversations or questions")
    return f"Its traces come from only {sources}, so the ranges will be wider. Labels on new ones help most."
