"""The split's class counts in words."""

from collections.abc import Mapping, Sequence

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
_NOUNS = {Verdict.FAIL: "failure", Verdict.PASS: "pass"}
_WITHOUT = {
    (Part.TRAIN, Verdict.FAIL): "a judge gets no example of one",
    (Part.TRAIN, Verdict.PASS): "a judge gets no example of one",
    (Part.DEV, Verdict.FAIL): "tuning cannot show what a judge misses",
    (Part.DEV, Verdict.PASS): "tuning cannot show a judge's false alarms",
}
_ADVICE = {
    Verdict.FAIL: "Find more failures in the Text search or Similar queue, then split again.",
    Verdict.PASS: "Label more traces from the Random queue, then split again.",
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


def not_blind_sentences(not_blind: Mapping[Verdict, int]) -> list[str]:
    if not any(not_blind.values()):
        return []
    return [
        f"Test cannot use {counted(sum(not_blind.values()), 'label')} given after seeing a judge's verdict "
        "or another person's label. Those traces come up in other labellers' Next up, and count as skipped "
        "until then."
    ]


def held_out_sentence(held_out: int) -> str:
    return (
        f"In no part: {counted(held_out, 'labelled trace')}. Each is tied to two parts, would skew this "
        "failure mode's test, or was picked by a judge's verdict and joins test only if the Random queue "
        "comes to it."
    )


def retired_sentence(retired: int) -> str:
    return (
        f"Retired: {counted(retired, 'trace')}. Another failure mode may test on them, so they stay "
        "sealed and do not join dev."
    )


def lacking_sentences(lacking: Mapping[Part, Sequence[Verdict]]) -> list[str]:
    """Warn of each class that train or dev has none of."""
    return [
        f"{part.title()} has no {_NOUNS[label]}, so {_WITHOUT[part, label]}. {_ADVICE[label]}"
        for part, labels in lacking.items()
        for label in labels
    ]


def open_elsewhere_sentences(open_elsewhere: Mapping[str, int]) -> list[str]:
    return [
        f"The train and dev of {mode!r} hold {counted(n, 'trace')} of this test split, since an earlier "
        "release split each failure mode apart. Whoever tuned a judge there may have read them. If that "
        "shaped this failure mode's judge, retire this test split and label a fresh one."
        for mode, n in open_elsewhere.items()
    ]


def sealed_elsewhere_sentences(sealed_elsewhere: Mapping[str, int]) -> list[str]:
    return [
        f"Train and dev hold {counted(n, 'trace')} of the test split of {mode!r}, since an earlier release "
        f"split each failure mode apart. Keep what you read here out of the judges of {mode!r}."
        for mode, n in sealed_elsewhere.items()
    ]


def few_groups_sentence(groups: int, test: Mapping[Verdict, int]) -> str:
    """Warn if the number of traces would flatter the test split, and otherwise say nothing."""
    if not 0 < groups < min(_FEW_GROUPS, sum(test.values()) / 2):
        return ""
    sources = counted(groups, "conversation or question", "conversations or questions")
    return f"Its traces come from only {sources}, so the ranges will be wider. Labels on new ones help most."
