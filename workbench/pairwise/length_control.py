"""A system's win rate if its answers were as long as its opponent's (Dubois et al. 2024)."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from scipy.special import expit

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.intervals import Z95
from workbench.core.means import Floats
from workbench.pairwise.matches import DRAW, Match

MIN_MATCHES = 20
FIRM_DIFFICULTY = 5  # other systems, from which on a fitted difficulty is trusted like a file's
_RESAMPLES = 200
_ENDINGS = " \n.…"  # what a cut may add
_RIDGE = 0.01  # keeps the fit finite where length alone separates wins from losses
_Meeting = tuple[str, str]  # a question and an opponent


class Field:
    """The systems' matches, each with its system as `model_a`, arranged once for a whole leaderboard."""

    def __init__(self, matches: Iterable[Match] = ()) -> None:
        self.matches: defaultdict[str, list[Match]] = defaultdict(list)
        self.scores: defaultdict[str, dict[_Meeting, list[float]]] = defaultdict(dict)
        everyone: defaultdict[_Meeting, list[float]] = defaultdict(list)
        for match in (match for match in matches if match.question_id):
            self.matches[match.model_a].append(match)
            if match.score_a is not None:
                meeting = match.question_id, match.model_b
                self.scores[match.model_a].setdefault(meeting, []).append(match.score_a)
                everyone[meeting].append(match.score_a)
        self.totals = {meeting: _total(scores) for meeting, scores in everyone.items()}


def length_controlled(
    own: Sequence[Match], field: Field, difficulty: Mapping[str, float] | None = None
) -> Statistic:
    """A logistic fit of the score on tanh(length difference / its sd), difficulty and an intercept.

    The result is its mean prediction at zero difference. `own` has the system as `model_a`. Each question's
    difficulty comes from `difficulty`, by its text, or else from the other systems of the `field`.

    Lengths and verdicts cannot tell a concise system from a wordy one that was cut, so the fit alone would
    reward cutting. There is no figure where the texts show a cut.
    """
    if any(None in (match.answer_a, match.answer_b) for match in own if match.score_a is not None):
        return Undefined("It needs the answers, which these matches do not have.")
    own = sorted(
        (match for match in own if match.score_a is not None),
        key=lambda match: (match.cluster, match.question_id, match.model_b, match.score_a),
    )
    if len(own) < MIN_MATCHES:
        return Undefined(f"Length control needs {MIN_MATCHES} matches with a verdict.")
    if original := _cut_from(own, field):
        return Undefined(f"Its answers are those of {original}, cut short. Read the plain win rate.")
    if _stops_mid_sentence(own) or _loses_with_stubs(own):
        return Undefined(
            "Many of its answers look cut short, or it loses with very short ones, and length control would "
            "reward that. Check for a token limit, and read the plain win rate."
        )
    if difficulty is None:
        hardness, sources = _fitted_difficulty(own, field)
        variant = "difficulty fitted from other systems" if sources else "length only, without difficulty"
    elif missing := [match.question for match in own if match.question.strip() not in difficulty]:
        return Undefined(f"The difficulty file lacks {len(missing):,} of the questions: {missing[0][:80]!r}.")
    else:
        hardness, sources = np.array([difficulty[match.question.strip()] for match in own]), FIRM_DIFFICULTY
        variant = "difficulty from a file"

    scores = np.array([match.score_a for match in own])
    gap = np.array([len(match.answer_a or "") - len(match.answer_b or "") for match in own], dtype=float)
    features = np.c_[np.tanh(gap / (gap.std(ddof=1) or 1)), hardness, np.ones(len(own))]
    value, weights = _fit(features, scores, np.ones(len(own)), np.zeros(3))
    credited = value > scores.mean() + 1e-6
    if reason := _too_little_overlap(gap, scores, credited, sources >= FIRM_DIFFICULTY):
        return Undefined(reason)

    _, cluster = np.unique([match.cluster or f" {at}" for at, match in enumerate(own)], return_inverse=True)
    random, count = np.random.default_rng(0), cluster.max() + 1
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(_RESAMPLES))
    spread = float(
        np.std([_fit(features, scores, draw[cluster].astype(float), weights)[0] for draw in draws])
    )
    margin = Z95 * math.hypot(spread, 1 / count)  # one question's worth more, for when all scores agree
    return Estimate(value, max(value - margin, 0), min(value + margin, 1), len(own), variant)


def _fit(features: Floats, scores: Floats, counts: Floats, start: Floats) -> tuple[float, Floats]:
    weights = start.copy()
    for _ in range(100):
        chance = expit(features @ weights)
        curvature = (features.T * (counts * chance * (1 - chance))) @ features + _RIDGE * np.eye(3)
        step = np.linalg.solve(curvature, features.T @ (counts * (scores - chance)) - _RIDGE * weights)
        weights += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-4:
            break
    return float(np.average(expit(features[:, 1:] @ weights[1:]), weights=counts)), weights


def _fitted_difficulty(own: Sequence[Match], field: Field) -> tuple[Floats, int]:
    """The log-odds of other systems against the same opponent on the same question, and how many they are."""
    meetings = [(match.question_id, match.model_b) for match in own]
    others = dict(field.scores)
    its = others.pop(own[0].model_a, {})
    of_all = [field.totals.get(at, (0, 0)) for at in meetings]
    won, played = np.subtract(of_all, [_total(its.get(at, ())) for at in meetings]).T
    wanted = set(meetings)
    systems = sum(not scores.keys().isdisjoint(wanted) for scores in others.values())
    return np.log((won + 0.1) / (played - won + 0.1)), min(systems, int(played.sum()) // len(own) or 1)


def _total(scores: Sequence[float]) -> tuple[float, int]:
    return math.fsum(scores), len(scores)


def _cut_from(own: Sequence[Match], field: Field) -> str | None:
    """A system whose answers all begin with this one's, and sometimes go on."""
    answers = {match.question_id: (match.answer_a or "").rstrip(_ENDINGS) for match in own}

    def shared(name: str) -> Iterator[tuple[str, str]]:
        for match in field.matches[name]:
            if match.question_id in answers and match.answer_a is not None:
                yield answers[match.question_id], match.answer_a.rstrip(_ENDINGS)

    for name in sorted(field.matches.keys() - {own[0].model_a}):
        if all(long.startswith(short) for short, long in shared(name)):
            longer = [short != long for short, long in shared(name)]
            if len(longer) >= MIN_MATCHES and any(longer):
                return name
    return None


def _stops_mid_sentence(own: Sequence[Match]) -> bool:
    """Truncated answers lose because they are broken, and the fit would put that down to their length."""

    def stops_short(answer: str | None) -> bool:
        text = (answer or "").rstrip()
        return not text or text[-1].isalnum() or text.endswith((",", ";", ":", "-", "(", "…", "..."))

    return any(
        sum(stops_short(match.answer_a) - stops_short(match.answer_b) for match in matches)
        >= max(3, 0.06 * len(matches))
        for matches in (own, [match for match in own if (match.score_a or 0) < DRAW])
    )


def _loses_with_stubs(own: Sequence[Match]) -> bool:
    """Whether many losers are under a quarter as long as both the opponent and its own winners suggest."""
    scores = np.array([match.score_a for match in own])
    ratio = np.array([(len(match.answer_a or "") + 1) / (len(match.answer_b or "") + 1) for match in own])
    lost, won = scores < DRAW, scores > DRAW
    if not (lost.any() and won.any()):
        return False
    stub = ratio < min(float(np.median(ratio[won])), 1) / 4
    return bool(stub[lost].mean() - stub[won].mean() >= max(3 / lost.sum(), 0.1))


def _too_little_overlap(gap: Floats, scores: Floats, credited: bool, firm: bool) -> str:
    """A figure at equal length needs answers on both sides of it; credit for brevity needs losses there too.

    Otherwise a system that cuts just its losing answers would have its losses explained away.
    """
    longer, lost, won = gap >= 0, scores < DRAW, scores > DRAW
    rarer = min(longer.sum(), (gap <= 0).sum())
    enough = min(10, len(gap) // 10)
    needed = enough if firm else len(gap) / (3 if credited else 20)
    supported = rarer >= max(needed, enough)
    if credited and lost.any() and supported:
        least_share = (longer[won].mean() if won.any() else 0) / (8 if firm else 3)
        supported = longer[lost].sum() >= enough and longer[lost].mean() >= least_share
    if supported:
        return ""
    hint = "Read the plain win rate." if firm else "Give a difficulty file, or read the plain win rate."
    return f"Its answers' lengths overlap too little with its opponents' to support a figure. {hint}"
