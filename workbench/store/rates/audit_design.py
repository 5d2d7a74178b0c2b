"""How a judge's verdicts divide a batch into an audit's strata, and the draw from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, case, select

from workbench.calibration.strata import Mistakes, Stratum
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode
from workbench.core.verdicts import Verdict
from workbench.store.data.batches import Batch, members
from workbench.store.db.sql import Db
from workbench.store.judges.outcomes import RISK, outcome_on, outcomes
from workbench.store.labelling.splits import outside_test
from workbench.store.rates.drawing import draw_from, sizes_of

_PASS, _FAIL = Verdict.PASS.value, Verdict.FAIL.value


@dataclass(frozen=True, slots=True)
class Design:
    """What decides the draws, apart from the budget. A top-up keeps it."""

    guide: str
    version_id: int
    seed: int
    mistakes: Mistakes
    cutoffs: tuple[float, float] | None = None  # see `doubt_cutoffs`
    second_version_id: int | None = None  # a verdict is in doubt where this judge gives the other one
    test_round: int = 1  # the audit can refute validations on this test split, and on earlier ones
    limit: float | None = None  # see `Audit.limit`
    first_round: int = 1  # the first look that was drawn with a limit

    def check_seed(self, seed: int | None) -> None:
        if seed not in (None, self.seed):
            raise WorkbenchError(f"This audit keeps its seed, {self.seed}. Leave the seed out.")


def as_design(stored: Mapping[str, Any]) -> Design:
    return Design(**{**stored, "mistakes": Mistakes(*stored["mistakes"])})


def stratum_sizes(db: Db, mode: Mode, batch: Batch, design: Design) -> dict[Stratum, int]:
    return sizes_of(db, stratified(mode, batch, design).subquery())


def draw(
    db: Db, mode: Mode, batch: Batch, design: Design, plan: Mapping[Stratum, int]
) -> list[tuple[int, str]]:
    return draw_from(db, stratified(mode, batch, design).subquery(), design.seed, plan)


def stratified(mode: Mode, batch: Batch, design: Design) -> Select[*tuple[Any, ...]]:
    key, second = members.c.trace_key, outcomes.alias()
    source = members.outerjoin(outcomes, outcome_on(design.version_id, key))
    passed, flagged = outcomes.c.result == _PASS, outcomes.c.result == _FAIL
    rules = [(~outside_test(mode, key), Stratum.TEST)]
    if design.second_version_id:
        source = source.outerjoin(
            second, (second.c.trace_key == key) & (second.c.version_id == design.second_version_id)
        )
        rules.append((passed & (second.c.result == _FAIL), Stratum.PASSED_IN_DOUBT))
        rules.append((flagged & (second.c.result == _PASS), Stratum.FLAGGED_IN_DOUBT))
    if design.cutoffs:
        of_passes, of_flags = design.cutoffs
        rules.append((passed & (of_passes < RISK), Stratum.PASSED_IN_DOUBT))
        rules.append((flagged & (of_flags > RISK), Stratum.FLAGGED_IN_DOUBT))
    rules += [(passed, Stratum.PASSED), (flagged, Stratum.FLAGGED)]
    stratum = case(*((rule, name.value) for rule, name in rules), else_=Stratum.NO_VERDICT.value)
    return select(key, stratum.label("stratum")).select_from(source).where(members.c.batch_id == batch.id)
