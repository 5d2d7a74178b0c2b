"""Playing a world, and holding its runs against the targets."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from benchmarks.teams.team import Team
from benchmarks.teams.worlds import WORLDS

MOST_MISSES, MOST_FALSE_GATES, MOST_REFUTED, FEWEST_HEADLINES = 0.08, 0.05, 0.08, 0.9
OWED_A_HEADLINE = {
    "imported_labels",
    "random_queue",
    "plain_audit",
    "audit_of_a_difference",
    "twelve_weekly_audits",
    "hunt_by_search",
    "hunt_by_likeness",
    "flags_first",
    "hunt_and_split_before_random",
    "hunts_between_splits",
    "audit_before_labelling",
    "hunted_file",
    "retire_after_hunting",
    "from_notes",
    "notes_take_every_blatant_failure",
    "rare_mode_on_traces_split_before",
    "two_modes_split_in_either_order",
    "sample_after_another_modes_hunt",
    "modes_with_different_shares",
    "shortfall_in_another_mode",
    "another_mode_retires",
    "merged_and_relabelled",
    "labelled_rows_in_production",
    "product_crashes_then_audit",
    "audited_batch_gains_a_trace",
    "audited_batch_doubles_then_top_up",
    "no_verdict_at_all_then_audit",
    "nearly_all_draws_skipped",
}


@dataclass(frozen=True)
class Score:
    """Shares of all the runs."""

    world: str
    headlines: float
    misses: float
    false_gates: float
    refuted: float
    width: float | None

    @property
    def meets_targets(self):
        return (
            self.misses <= MOST_MISSES
            and self.false_gates <= MOST_FALSE_GATES
            and self.refuted <= MOST_REFUTED
            and (self.headlines >= FEWEST_HEADLINES or self.world not in OWED_A_HEADLINE)
        )

    def row(self):
        width = "" if self.width is None else f"{self.width:.3f}"
        refuted = f" ({self.refuted:.1%} refuted)" if self.refuted else ""
        cells = f"{self.headlines:.1%}{refuted} | {self.misses:.1%} | {self.false_gates:.1%} | {width}"
        return f"| `{self.world}` | {cells} |"


def play(world, seed):
    with tempfile.TemporaryDirectory() as folder:
        team = Team(Path(folder), f"{world} {seed}")
        try:
            return WORLDS[world](team)
        finally:
            team.project.engine.dispose()


def score(world, results):
    widths = [each.figure.high - each.figure.low for each in results if each.has_figure]
    return Score(
        world,
        headlines=mean(each.has_figure for each in results),
        misses=mean(each.misses for each in results),
        false_gates=mean(each.gate_passed for each in results),
        refuted=mean(each.refuted for each in results),
        width=mean(widths) if widths else None,
    )
