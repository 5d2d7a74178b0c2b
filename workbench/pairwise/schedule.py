"""Who meets whom on which question."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from workbench.core.hashing import digest


class Schedule(StrEnum):
    BASELINE = "baseline"
    ALL = "all"
    SAMPLE = "sample"


class Pairing(NamedTuple):
    question_id: str
    model_a: str
    model_b: str


def pairings(
    schedule: Schedule, systems: Sequence[str], questions: Iterable[str], baseline: str, per_pair: int
) -> list[Pairing]:
    """A pair's questions depend on nothing but its two names, so a new system changes no earlier pairing.

    A sample is balanced: every two systems meet `per_pair` times, each time on another question.
    """
    questions = sorted(questions)
    opponents = [(a, b) for a in sorted(systems) for b in sorted(systems) if a < b]
    if schedule is Schedule.BASELINE:
        opponents = [pair for pair in opponents if baseline in pair]
    scheduled = []
    for a, b in opponents:
        chosen = questions
        if schedule is Schedule.SAMPLE:
            chosen = sorted(questions, key=lambda question: digest([question, a, b]))[:per_pair]
        scheduled += [Pairing(question, a, b) for question in chosen]
    return scheduled
