"""What tuning will try, and on which traces."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec

from workbench.calibration.dev_halves import DevTrace, Halves, count, halves, in_turn
from workbench.calibration.halving import FEWEST_TRACES
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode, Part
from workbench.core.verdicts import Outcome, Verdict
from workbench.judges.candidates import Candidate, distinct, parts_held, phrasings, variations
from workbench.judges.kinds import judge_for
from workbench.judges.spec import Example, JudgeSpec
from workbench.prompts.examples import usable_examples
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes, splits
from workbench.workflows.judges.dev_figures import dev_cases, dev_result, dev_rows
from workbench.workflows.judges.examples import chosen_examples, refuse_leaks
from workbench.workflows.judges.tuning.options import TuneOptions
from workbench.workflows.judges.tuning.writer import Writer, writer_for
from workbench.workflows.judges.versions import current_version, next_version, with_criteria

MOST_TRACES = 400  # in each half: more would cost much, and seldom change the choice
FEWEST_OF_A_CLASS = 5  # in each half, and from different groups
FINALISTS = 2  # of the revisions, which then race the judge that they revise
_REVISION_TRACES = 48  # of train, to learn from, and of the choosing half, to rank the revisions
_EXAMPLE_COUNTS = (0, 4, 8)
_EXAMPLE_COUNTS_OF_SMALL_MODELS = (0, 2, 4)
_SHRINK = 0.9


@dataclass(frozen=True)
class Search:
    mode: Mode
    version: Version  # the one to beat
    dev_size: int
    choosing: Sequence[DevTrace]
    checking: Sequence[DevTrace]  # read only once the choice is made
    phrasings: Sequence[Candidate]  # the judge as it is comes first
    most_variations: int  # of the best phrasing
    held: Sequence[str]  # the parts that the traces have
    example_sets: Sequence[Sequence[Example]]
    writer: Writer | None
    train: Sequence[DevTrace]  # the only traces that the writer may see
    revisions: int  # how often it is asked, at most
    why_no_revisions: str  # empty if there are some, or no prompt to revise
    recorded: Mapping[str, Outcome]  # by trace id, of a judge that cannot run

    @property
    def current(self) -> JudgeSpec:
        return self.phrasings[0].spec

    @property
    def ranking(self) -> Sequence[DevTrace]:
        return self.choosing[:_REVISION_TRACES]

    def variations_of(self, leader: Candidate) -> list[Candidate]:
        return variations(leader, self.held, self.example_sets)[: self.most_variations]


def whole_search(store: Store, judge: str, options: TuneOptions) -> Search:
    version = current_version(store, judge)
    tuned = judge_for(next_version(store, judge).spec)  # under the present definition
    spec = tuned.spec
    with store.read() as db:
        _refuse_untunable(db, version)
        mode, rows = modes.named(db, version.mode), dev_rows(db, version)
        refuse_leaks(
            db, mode, tuned.prompt_texts()
        )  # a trace that it quotes may have joined dev or test since
        cases = list(zip(rows, dev_cases(db, version, [row.key for row in rows]), strict=True))
        counts = _EXAMPLE_COUNTS_OF_SMALL_MODELS if spec.provider == "hf" else _EXAMPLE_COUNTS
        example_sets = [chosen_examples(db, mode, count, ()) for count in counts]
        labelled = usable_examples(splits.labelled(db, mode, Part.TRAIN), mode.scope)
    train = in_turn(
        [DevTrace(item.trace, item.verdict, item.trace.group, item.reason, item.step) for item in labelled]
    )
    traces = [DevTrace(case.trace, case.label, row.cluster) for row, case in cases]
    recorded = {case.trace.id: row.outcome for row, case in cases if row.outcome and not tuned.can_run}
    choosing, checking = (half[:MOST_TRACES] for half in _checked_halves(traces, mode))
    held = parts_held([item.trace for item in choosing])
    candidates = [Candidate(f"Version {version.number}", spec)]
    writer, obstacle = None, ""
    if tuned.shown_names is not None:
        candidates = distinct([*candidates, *phrasings(with_criteria(spec, mode.criteria), held)])
        if options.revisions:
            writer = writer_for(store.user, spec, options)
            obstacle = _obstacle(writer, train)
    most_variations = max(len(variations(candidate, held, example_sets)) for candidate in candidates)
    return Search(
        mode=mode,
        version=version,
        dev_size=len(traces),
        choosing=choosing,
        checking=checking,
        phrasings=candidates,
        most_variations=most_variations,
        held=held,
        example_sets=example_sets,
        writer=writer,
        train=train[:_REVISION_TRACES],
        revisions=options.revisions if writer and not obstacle else 0,
        why_no_revisions=obstacle,
        recorded=recorded,
    )


def _obstacle(writer: Writer | None, train: Sequence[DevTrace]) -> str:
    """Say why no model can revise the prompt, or nothing if one can."""
    if writer is None:
        return "A small local model writes too poorly for that: name a chat model as the writer."
    if not find_spec("gepa"):
        return "That needs an extra: pip install 'judge-workbench[tune]'."
    if not all(count(train, label) for label in Verdict):
        return "That needs both failures and passes in train."
    return ""


def _refuse_untunable(db: Db, version: Version) -> None:
    judge = judge_for(version.spec)
    if judge.spec.members:
        raise WorkbenchError(
            f"{version.judge!r} is a {judge.kind}, which was fitted on dev when it was added. "
            "Tune its members, and then add it again."
        )
    if judge.shown_names is None and not dev_result(db, version).has_threshold:
        raise WorkbenchError(
            f"{version.judge!r} is a {judge.kind} judge, which has no prompt or threshold to tune."
        )


def _checked_halves(traces: Sequence[DevTrace], mode: Mode) -> Halves:
    both = halves(traces)
    if not all(map(_has_enough, both)):
        failures = sum(item.label is Verdict.FAIL for item in traces)
        raise WorkbenchError(
            f"There are too few dev labels to tune on: {mode.name!r} has {failures:,} Fail and "
            f"{len(traces) - failures:,} Pass in dev. Tuning needs at least {2 * FEWEST_OF_A_CLASS} of each, "
            "from different groups, and only 50 or more of each can show a modest gain. "
            "Label more traces, and split them. The judge is unchanged."
        )
    return both


def _has_enough(half: Sequence[DevTrace]) -> bool:
    groups = ({item.group for item in half if item.label is label} for label in Verdict)
    return min(map(len, groups)) >= FEWEST_OF_A_CLASS


def shrinking(whole: Search) -> Iterator[Search]:
    """The whole search, and then ever smaller ones, down to two candidates on a few traces."""
    yield whole
    share = 1.0
    while math.sqrt(share) * MOST_TRACES > FEWEST_TRACES:
        share *= _SHRINK
        # The check shrinks more slowly: it takes few of the calls, and no gain is kept without it.
        choosing, checking = _first(whole.choosing, share), _first(whole.checking, math.sqrt(share))
        if _has_enough(choosing) and _has_enough(checking):
            revisions = int(share * whole.revisions)
            why_none = whole.why_no_revisions
            if whole.revisions and not revisions:
                why_none = "The cap leaves no room for that."
            yield replace(
                whole,
                choosing=choosing,
                checking=checking,
                phrasings=whole.phrasings[: max(2, round(share * len(whole.phrasings)))],
                most_variations=int(share * whole.most_variations),
                train=_first(whole.train, share),
                revisions=revisions,
                why_no_revisions=why_none,
            )


def _first(traces: Sequence[DevTrace], share: float) -> Sequence[DevTrace]:
    return traces[: max(FEWEST_TRACES, round(share * len(traces)))]
