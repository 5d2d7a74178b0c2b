"""Scores or label probabilities that a judge gave elsewhere."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict, Unpack

from workbench.core.errors import WorkbenchError
from workbench.core.keywords import only
from workbench.core.names import checked_name
from workbench.core.paths import File
from workbench.core.traces import Trace
from workbench.core.verdicts import NoVerdict
from workbench.formats.scores import read_recorded
from workbench.judges.rubric import Rubric
from workbench.judges.spec import JudgeSpec
from workbench.scoring.scale import Method
from workbench.scoring.summary import ScoreSummary
from workbench.store import scores
from workbench.store.data import batches
from workbench.store.db.database import Store
from workbench.store.scores import Scored
from workbench.workflows.data.intake.staging import readable_path
from workbench.workflows.scores.score_results import Breakdown, BreakdownKeywords, summary_of, write_scores
from workbench.workflows.scores.scorers import record_verdicts


class ScoreColumns(TypedDict, total=False):
    """Where a file's scores are."""

    id: str | None
    value: str | None
    probabilities: str | None
    scale: str | None
    where: Mapping[str, str] | None
    min_mass: float


class RecordedKeywords(ScoreColumns, BreakdownKeywords, total=False):
    """Where a file's scores are, and what to work out from them."""


def score_recorded(
    file: File, *, out: File | None = None, **settings: Unpack[RecordedKeywords]
) -> ScoreSummary:
    """Sum up the scores in a file. It needs no project.

    The score is in the column `value`, on `scale`, or comes from label probabilities in columns named like
    `probabilities` (such as "p_{}"), with `min_mass`. `id` names the id column, and `where` keeps the rows
    with these values. `by`, `rating`, `ratings` and `rating_scale` are as for `score_summary`.
    """
    wanted = Breakdown(**only(BreakdownKeywords, settings))
    recorded = read_recorded(file, **only(ScoreColumns, settings))
    rows = [
        Scored(Trace(id_, "", None, metadata=recorded.rows[id_]), given, sealed=False)
        for id_, given in recorded.scores.items()
    ]
    summary = summary_of(Path(file).name, recorded.scale, rows, wanted)
    if out is not None:
        write_scores(rows, out)
    return summary


def import_scores(store: Store, scorer: str, batch: str, file: File, **columns: Unpack[ScoreColumns]) -> int:
    """Keep a file's scores as a recorded scorer's, joined to a batch by id. Returns how many there were.

    The columns are named as for `score_recorded`.
    """
    name, recorded = checked_name(scorer, "scorer"), read_recorded(readable_path(store, file), **columns)
    rubric = Rubric(method=Method.GEVAL if recorded.weighted else Method.RATING, scale=recorded.scale)
    spec = JudgeSpec(model=f"recorded:{name}", rubric=rubric)
    with store.write() as db:
        within = batches.named(db, batch)
        if any(known.name == name and known.spec["model"] != spec.model for known in scores.listed(db)):
            raise WorkbenchError(
                f"The name {name!r} is taken by a scorer that is not recorded. Choose another."
            )
        strangers = scores.outside(db, within, recorded.scores)
        if strangers:
            raise WorkbenchError(
                f"{len(strangers):,} ids in {Path(file).name} are not in the batch {batch!r}, such as "
                f"{strangers[0]!r}. Import those traces first, or name the id column (--id)."
            )
        saved = scores.save_scorer(db, name, spec.fingerprint, spec.model_dump(mode="json"))
        for id_, old in scores.everywhere(db, saved).items():
            # A judge made of these scores may be validated, so its verdicts must not move.
            if not isinstance(old.value, NoVerdict) and recorded.scores.get(id_, old).value != old.value:
                raise WorkbenchError(
                    f"{name!r} has another score for {id_!r}. Import this file under a new name."
                )
        scores.save(db, saved, within, recorded.scores)
        record_verdicts(db, saved)
    return len(recorded.scores)
