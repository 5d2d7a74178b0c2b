"""Audits and the shift check on people's labels and real judges' verdicts (nq301 and mtrag).

Each of nq301's 12 systems is a batch, with GPT-4 as judge, validated on answers of the other systems.
"""

import csv
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from workbench import Estimate, Verdict, audited_pass_rate
from workbench.calibration.confusion import confusion
from workbench.calibration.correction import corrected_pass_rate
from workbench.calibration.draws import Share
from workbench.calibration.shift import impossible_rate, new_systems
from workbench.calibration.strata import Stratum, allocate, doubt_cutoffs, expected_mistakes

DATA = Path(__file__).parents[2] / "shared" / "data"
TEST = {"fail": 60, "pass": 100}


def read_nq301(data=DATA):
    """All answers, and each system's. A row has "human" and "judge", each "pass", "fail" or None."""
    lines = (data / "nq301/traces.jsonl").read_text(encoding="utf-8").splitlines()
    rows = {row["id"]: row | {"judge": row["gpt4"]} for row in map(json.loads, lines)}
    systems = defaultdict(list)
    with (data / "nq301/system_answers.csv").open(encoding="utf-8") as file:
        for link in csv.DictReader(file):
            systems[link["system"]].append(rows[link["trace_id"]] | {"system": link["system"]})
    return list(rows.values()), systems


def answers_of_others(systems, name):
    own = {row["id"] for row in systems[name]}
    return list(
        {row["id"]: row for rows in systems.values() for row in rows if row["id"] not in own}.values()
    )


def drawn_test(rng, pool):
    by_label = {label: [row for row in pool if row["human"] == label and row["judge"]] for label in TEST}
    return [rows[at] for label, rows in by_label.items() for at in rng.choice(len(rows), TEST[label], False)]


def calibrated(test):
    return confusion((Verdict(row["human"]), Verdict(row["judge"]), row["question_id"]) for row in test)


def observed(batch):
    return Share(sum(row["judge"] == "pass" for row in batch), sum(bool(row["judge"]) for row in batch))


def holds(rate, batch):
    return rate.low <= np.mean([row["human"] == "pass" for row in batch]) <= rate.high


def audited(rng, batch, test, labels, in_doubt=lambda row: False):
    strata = defaultdict(list)
    for row in batch:
        name = {"pass": "passed", "fail": "flagged"}.get(row["judge"])
        stratum = Stratum(name + ", in doubt" * bool(in_doubt(row))) if name else Stratum.NO_VERDICT
        strata[stratum].append(row["human"] == "fail")
    sizes = {stratum: len(rows) for stratum, rows in strata.items()}
    plan = allocate(sizes, expected_mistakes(test, observed(batch)), labels)
    failures = [rng.choice(strata[stratum], n, replace=False).sum() for stratum, n in plan.items()]
    return audited_pass_rate(list(sizes.values()), list(plan.values()), failures)


def shift_check(test, batch, *, named):
    """Whether the check fires, and whether the corrected interval misses the truth."""
    counts, passed = calibrated(test), observed(batch)
    corrected = corrected_pass_rate(counts, passed)
    assert isinstance(corrected, Estimate)
    systems = (Counter(row["system"] if named else "" for row in rows) for rows in (test, batch))
    signs = new_systems(*systems) + impossible_rate(counts, passed)
    return bool(signs), not holds(corrected, batch)


def audit_coverage(systems, repeats):
    rng, coverage = np.random.default_rng(0), {}
    for name, batch in systems.items():
        tests = [calibrated(drawn_test(rng, answers_of_others(systems, name))) for _ in range(5)]
        coverage[name] = np.mean(
            [holds(audited(rng, batch, tests[n % 5], 80), batch) for n in range(repeats)]
        )
    return coverage


def shift_checks(systems, repeats, *, named):
    """Rows of `shift_check`: for each system against the others, and for batches drawn like test."""
    rng, shifted, alike = np.random.default_rng(0), [], []
    everything = list({row["id"]: row for rows in systems.values() for row in rows}.values())
    for name, batch in systems.items():
        others = answers_of_others(systems, name)
        for _ in range(repeats):
            shifted.append(shift_check(drawn_test(rng, others), batch, named=named))
            mixed = [everything[at] for at in rng.permutation(len(everything))]
            alike.append(shift_check(drawn_test(rng, mixed[300:]), mixed[:300], named=named))
    return np.array(shifted), np.array(alike)


def finer_strata_gain(batch, in_doubt, labels, repeats):
    """The share by which finer strata narrow the interval, and their coverage."""
    rng = np.random.default_rng(0)
    plain = [audited(rng, batch, None, labels) for _ in range(repeats)]
    finer = [audited(rng, batch, None, labels, in_doubt) for _ in range(repeats)]
    gain = 1 - sum(rate.width for rate in finer) / sum(rate.width for rate in plain)
    return gain, np.mean([holds(rate, batch) for rate in finer])


def finer_cases(answers):
    with (DATA / "mtrag/labels.csv").open(encoding="utf-8") as file:
        scored = [
            (row["faithfulness"], float(row["rl_f"])) for row in csv.DictReader(file) if row["faithfulness"]
        ]
    rag = [
        {"human": label, "judge": "pass" if score >= 0.8 else "fail", "p": 1 - score}
        for label, score in scored
    ]
    above, below = doubt_cutoffs(*([r["p"] for r in rag if r["judge"] == v] for v in ("pass", "fail")))
    return {
        "nq301, GPT-4 with BEM as second judge": (answers, lambda r: r["bem"] not in (r["judge"], None)),
        "nq301, GPT-4 with text-davinci-003": (answers, lambda r: r["davinci003"] != r["judge"]),
        "nq301, a second judge that guesses": (answers, lambda r: int(r["id"][-1]) % 2),
        "mtrag, by rl_f's score": (rag, lambda r: r["p"] > above if r["judge"] == "pass" else r["p"] < below),
    }


def main():
    answers, systems = read_nq301()
    coverage = audit_coverage(systems, 250)
    print(f"80-label audits hold the truth: worst system {min(coverage.values()):.1%} (target at least 92%)")
    for named in (True, False):
        shifted, alike = shift_checks(systems, 20, named=named)
        fired, missed = shifted.T
        print(
            f"Shift check, {'with' if named else 'without'} system names: fires on {fired.mean():.0%} of "
            f"other systems' batches, on {fired[missed].mean():.0%} of the {missed.mean():.0%} whose "
            f"corrected interval misses and {fired[~missed].mean():.0%} of the rest; false alarms "
            f"{alike[:, 0].mean():.1%} of {len(alike)} batches drawn like test"
        )
    for name, (batch, in_doubt) in finer_cases(answers).items():
        for labels in (60, 160):
            gain, held = finer_strata_gain(batch, in_doubt, labels, 150)
            print(f"Finer strata, {name}, {labels} labels: {gain:+.1%} narrower, coverage {held:.0%}")


if __name__ == "__main__":
    main()
