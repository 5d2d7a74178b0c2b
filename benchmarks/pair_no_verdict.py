"""Whether a leaderboard holds the truth when the judge gives no verdict on matches that are not random.

Three systems meet a baseline. Each answer states its quality, and the better one wins, so that the true win
rates and ratings are known. Only the system "odd" has trouble.
"""

import csv
import math
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

from workbench import Estimate, Project, Trace, rank

STRENGTHS = {"base": 0.0, "odd": 0.4, "strong": 0.8, "weak": -0.6}
MOST_MISSES = 0.08
# What goes wrong, on which of odd's matches, and for what share of those.
WORLDS = {
    "no trouble": ("unreadable", "losses", 0.0),
    "10% of losses unreadable": ("unreadable", "losses", 0.1),
    "20% of losses unreadable": ("unreadable", "losses", 0.2),
    "15% of wins unreadable": ("unreadable", "wins", 0.15),
    "90% of losses unreadable": ("unreadable", "losses", 0.9),
    "calls fail on 20% of losses": ("error", "losses", 0.2),
    "no answer in 50% of losses": ("crash", "losses", 0.5),
}
# A project is slower, so it gets one world for each kind of trouble.
PROJECT_WORLDS = ("20% of losses unreadable", "calls fail on 20% of losses", "no answer in 50% of losses")


def answers(world, seed, questions):
    """Gumbel noise makes the winners exactly Bradley-Terry."""
    trouble, side, share = WORLDS[world]
    random = np.random.default_rng(seed)
    quality = {name: strength + random.gumbel(size=questions) for name, strength in STRENGTHS.items()}
    hit = ((quality["odd"] > quality["base"]) == (side == "wins")) & (random.random(questions) < share)
    texts = {name: [f"{value:.6f}" for value in values] for name, values in quality.items()}
    for at in np.flatnonzero(hit):
        texts["odd"][at] = None if trouble == "crash" else trouble
    return texts


def choice(first, second):
    if "error" in (first, second):
        raise ConnectionError("The endpoint is down.")
    if "unreadable" in (first, second) or not (first and second):
        return ""
    return "a" if float(first) > float(second) else "b"


def from_project(texts, folder):
    systems = {
        name: [Trace(f"q{at}", f"Question {at}?", text) for at, text in enumerate(own)]
        for name, own in texts.items()
    }
    project = Project(folder / "project")
    project.compare(systems, lambda a, b: choice(a.answer, b.answer), baseline="base", order="random")
    board = project.leaderboard()
    project.engine.dispose()
    return board


def from_file(texts, folder):
    with (folder / "matches.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["question_id", "model_a", "model_b", "winner", "answer_a", "answer_b"])
        for name in sorted(texts.keys() - {"base"}):
            for at, (base, own) in enumerate(zip(texts["base"], texts[name], strict=True)):
                writer.writerow([at, "base", name, "" if own == "error" else choice(base, own), base, own])
    return rank(folder / "matches.csv")


def board_of(source, world, seed, questions):
    with tempfile.TemporaryDirectory() as folder:
        return source(answers(world, seed, questions), Path(folder))


@cache
def without_trouble(seed, questions):
    return board_of(from_file, "no trouble", seed, questions).systems


def simulate(source, world, runs, questions=300):
    """Counts the runs with a figure for odd, those with a miss, and those that leave the others unmoved."""
    counts = Counter()
    order = sorted(STRENGTHS, key=STRENGTHS.get, reverse=True)
    for seed in range(runs):
        board = board_of(source, world, seed, questions)
        calm = {each.name: each for each in without_trouble(seed, questions)}
        rate, rating = board["odd"].win_rate, board["odd"].rating
        if isinstance(rate, Estimate):
            counts["figure"] += 1
            counts["win rate misses"] += not rate.low <= 1 / (1 + math.exp(-STRENGTHS["odd"])) <= rate.high
        if isinstance(rating, Estimate):
            truth = 1000 + 400 / math.log(10) * (STRENGTHS["odd"] - np.mean([*STRENGTHS.values()]))
            counts["rating misses"] += not rating.low <= truth <= rating.high
        ranges = {each.name: each.rank_range for each in board.systems if isinstance(each.rank_range, tuple)}
        counts["a rank misses"] += any(
            not best <= order.index(name) + 1 <= worst for name, (best, worst) in ranges.items()
        )
        counts["others unmoved"] += all(
            board[name].win_rate == calm[name].win_rate for name in ("strong", "weak")
        )
    return counts


def meets_targets(counts, runs):
    misses = max(counts[name] for name in ("win rate misses", "rating misses", "a rank misses"))
    return misses <= MOST_MISSES * runs and counts["others unmoved"] == runs


if __name__ == "__main__":
    met = []
    for source, runs, worlds in ((from_file, 400, WORLDS), (from_project, 200, PROJECT_WORLDS)):
        for world in worlds:
            counts = simulate(source, world, runs)
            print(f"{source.__name__}, {world}, {runs} runs: {dict(counts)}", flush=True)
            met.append(meets_targets(counts, runs))
    sys.exit(not all(met))
