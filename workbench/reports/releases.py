"""A judge's releases in words."""

from collections.abc import Sequence

from workbench.core.releases import Release
from workbench.reports.document import Table

NOT_VALIDATED = (
    "This version has no validation that stands. Until it has one, it fails the gate and corrects no rate."
)


def release_sentence(current: int, latest: Release | None) -> str:
    if latest is None:
        return "Nothing is released, so every edit changes what batch runs and gates use."
    if latest.is_deleted:
        return f"The released version {latest.version} was deleted. Batch runs and gates wait for a release."
    if latest.version == current:
        return f"Batch runs and gates use version {current}. An edit makes a draft."
    return f"Batch runs and gates use version {latest.version} until you release the draft."


def releases_table(log: Sequence[Release]) -> Table:
    rows = []
    for release in reversed(log):
        version = f"{release.version} (deleted)" if release.is_deleted else str(release.version)
        rows.append((version, release.author, f"{release.time[:10]} {release.time[11:16]} UTC"))
    return Table(("Released version", "By", "When"), rows)


def saved_sentence(number: int, last_number: int) -> str:
    """`last_number` is that of the judge's newest version before the save."""
    if number > last_number:
        return f"Saved as version {number}."
    return (
        f"These are the very settings of version {number}, so there is no new version. "
        "That one is the current one, with its results, and any others stay in the history."
    )
