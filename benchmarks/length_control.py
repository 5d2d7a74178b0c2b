"""What cutting its losing answers does to a system's length-controlled win rate, on real verdicts.

It reads AlpacaEval 2 and vicuna80. For more AlpacaEval systems, name the `results` folder of a checkout of
tatsu-lab/alpaca_eval: `python -m benchmarks.length_control FOLDER`.
"""

import csv
import json
import re
import sys
from pathlib import Path

import numpy as np

from workbench import Estimate
from workbench.formats.recorded_matches import read_difficulty, read_matches
from workbench.pairwise import length_control
from workbench.pairwise.match_table import MatchTable

DATA = Path(__file__).parents[2] / "shared" / "data"
TARGET = 0.025


def length_controlled_rates(systems, difficulty=None):
    """From each system's matches, with it as `model_a`."""
    table = MatchTable.of([match._replace(model_a=name) for name in systems for match in systems[name]])
    entered = {name: table.where(table.a == table.systems.index(name)).by_system()[name] for name in systems}
    return length_control.length_controlled_rates(entered, difficulty)


def at_sentence_end(text, share):
    ends = [found.end() for found in re.finditer(r"[.!?](?=\s)", text)] or [len(text)]
    return text[: max([ends[0], *(end for end in ends if end <= share * len(text))])]


CUTS = {
    "at a sentence's end, to 90%": lambda text: at_sentence_end(text, 0.9),
    "at a sentence's end, to 60%": lambda text: at_sentence_end(text, 0.6),
    "mid-sentence, to half": lambda text: text[: len(text) // 2],
    "to a stub of 5 characters": lambda text: text[:5],
}


def alpaca_eval(results):
    """Each system's matches against the baseline, by the judge of AlpacaEval 2."""
    systems = {}
    for file in sorted(results.glob("*/weighted_alpaca_eval_gpt4_turbo/annotations.json")):
        name = file.parents[1].name
        matches = [match.swapped()._replace(model_a=name) for match in read_matches(file)]
        if matches[0].model_b != name:
            systems[name] = matches
    return systems


def difficulty_file(data=DATA):
    return read_difficulty(data / "alpaca_eval/length_control/instruction_difficulty_recovered.csv")


def vicuna80(data=DATA):
    """Each system's matches against the seven others, with the answers."""
    rows = map(json.loads, (data / "vicuna80/answers.jsonl").read_text(encoding="utf-8").splitlines())
    answers = {(row["model"], str(row["question_id"])): row["answer"] for row in rows}
    systems = {}
    for match in read_matches(data / "vicuna80/battles.csv"):
        whole = match._replace(
            answer_a=answers[match.model_a, match.question_id],
            answer_b=answers[match.model_b, match.question_id],
        )
        for side in (whole, whole.swapped()):
            systems.setdefault(side.model_a, []).append(side)
    return systems


def with_losers_cut(systems, name, cut):
    """The system's answer is cut in every match that it lost, on its opponents' side too. Verdicts stay."""

    def changed(match):
        if match.model_b == name:
            return changed(match.swapped()).swapped()
        if match.model_a == name and match.score_a is not None and match.score_a < 0.5:
            return match._replace(answer_a=cut(match.answer_a))
        return match

    return {other: list(map(changed, matches)) for other, matches in systems.items()}


def lifts(systems, difficulty, names, cuts=CUTS):
    """For each cut, what each of the named systems gains by it. A system with no figure raises an error."""
    honest = length_controlled_rates(systems, difficulty)
    return {
        how: [
            length_controlled_rates(with_losers_cut(systems, name, cut), difficulty)[name].value
            - honest[name].value
            for name in names
        ]
        for how, cut in cuts.items()
    }


def report_lifts(title, systems, difficulty):
    """Many systems are taken ten at a time, since each cut scores its whole leaderboard again."""
    names, found = list(systems), {how: [] for how in CUTS}
    boards = -(-len(names) // 10)
    for start in range(boards):
        board = {name: systems[name] for name in names[start::boards]}
        for how, each in lifts(board, difficulty, board).items():
            found[how] += each
    print(f"{title}, {len(names)} systems. The largest lift, in points (target {100 * TARGET}):")
    for how, each in found.items():
        print(f"  {how}: {100 * max(each):+.2f}")
    return max(map(max, found.values())) <= TARGET


def report_published(title, systems, difficulty):
    with (DATA / "alpaca_eval/leaderboards/weighted_alpaca_eval_gpt4_turbo_leaderboard.csv").open() as file:
        published = {row[""]: row["length_controlled_winrate"] for row in csv.DictReader(file)}
    rates = length_controlled_rates(systems, difficulty)
    pairs = {
        name: (rate, float(published[name]) / 100) for name, rate in rates.items() if published.get(name)
    }
    given = {name: pair for name, pair in pairs.items() if isinstance(pair[0], Estimate)}
    gaps = {name: 100 * (rate.value - figure) for name, (rate, figure) in given.items()}
    widest = sorted(gaps, key=lambda name: -abs(gaps[name]))[:3]
    held = sum(rate.low <= figure <= rate.high for rate, figure in given.values())
    print(
        f"{title}: a figure for {len(given)} of {len(pairs)} published systems; the interval holds the "
        f"published one for {held}. Median gap {np.median(np.abs(list(gaps.values()))):.1f} points; largest "
        + ", ".join(f"{gaps[name]:+.1f} ({name})" for name in widest)
    )


if __name__ == "__main__":
    alpaca = alpaca_eval(Path(sys.argv[1]) if sys.argv[1:] else DATA / "alpaca_eval/results")
    met = [report_lifts("vicuna80", vicuna80(), None)]
    for variant, hardness in (("difficulty from the file", difficulty_file()), ("fitted difficulty", None)):
        report_published(f"AlpacaEval 2, {variant}", alpaca, hardness)
        met.append(report_lifts(f"AlpacaEval 2, {variant}", alpaca, hardness))
    sys.exit(not all(met))
