"""Projects with several failure modes, whose true labels are known."""

from typing import NamedTuple

import numpy as np

from tests.support.projects import add_labels, add_traces, add_verdicts, assign_parts, made_up
from workbench.core.labels import Part, Queue

FAILING = {"tone": 0.06, "refunds": 0.2, "off topic": 0.12}
DEFINITIONS = {
    "tone": "The answer is curt or blames the customer.",
    "refunds": "The answer promises a refund that the policy does not allow.",
    "off topic": "The answer does not address the question.",
}
TPR, TNR = 0.9, 0.95


class Coverage(NamedTuple):
    truth: float
    bounds: object
    audited: object


def judge_of(mode):
    return f"{mode} judge"


def true_labels(rng, name, size, overlap, failing=FAILING):
    """By mode and id. Failures strike the same traces ("together"), other ones ("apart"), or "by chance"."""
    chance, start, labels = rng.random(size), 0.0, {}
    for mode, rate in failing.items():
        if overlap == "by chance":
            chance = rng.random(size)
        fails = (start <= chance) & (chance < start + rate)
        labels[mode] = {f"{name}-{at}": "fail" if fail else "pass" for at, fail in enumerate(fails)}
        if overlap == "apart":
            start += rate
    return labels


def add_judged_batch(project, rng, name, truth, tpr=TPR):
    add_traces(project, name, made_up(next(iter(truth.values()))))
    for mode, labels in truth.items():
        flag_rate = {"fail": tpr, "pass": 1 - TNR}
        verdicts = {
            id_: "fail" if rng.random() < flag_rate[label] else "pass" for id_, label in labels.items()
        }
        add_verdicts(project, mode, judge_of(mode), verdicts)


def add_validated_modes(project, rng, tested=200):
    truth = true_labels(rng, "labelled", tested, "together", dict.fromkeys(FAILING, 0.3))
    for mode, definition in DEFINITIONS.items():
        project.add_mode(mode, definition)
    add_judged_batch(project, rng, "labelled", truth)
    for mode, labels in truth.items():
        add_labels(project, mode, labels)
        with project.write() as db:
            assign_parts(db, mode, dict.fromkeys(labels, Part.TEST))
        project.validate(judge_of(mode))


def standard_project(project, overlap="apart", size=1000, seed=0):
    """Three validated judges and the batch "live", whose true labels it returns."""
    rng = np.random.default_rng(seed)
    add_validated_modes(project, rng)
    truth = true_labels(rng, "live", size, overlap)
    add_judged_batch(project, rng, "live", truth)
    return truth


def label_draws(project, drawn, truth, skips=lambda mode, label: False):
    for mode, ids in drawn.unlabelled_ids.items():
        choices = {id_: "skip" if skips(mode, truth[mode][id_]) else truth[mode][id_] for id_ in ids}
        add_labels(project, mode, choices, queue=Queue.AUDIT)


def share_free(truth):
    by_trace = zip(*(labels.values() for labels in truth.values()), strict=True)
    return float(np.mean(["fail" not in labels for labels in by_trace]))


def simulate(project, overlap, seed, size=1000, skipped_failures=0.0):
    """Give the share free of all modes: in truth, by the bounds, and by an audit of 160 traces."""
    truth, rng = standard_project(project, overlap, size, seed), np.random.default_rng([seed, 1])
    bounds = project.overview("live").all_modes
    drawn = project.audit_all_modes("live", labels=160, seed=seed)
    label_draws(project, drawn, truth, lambda _, label: label == "fail" and rng.random() < skipped_failures)
    return Coverage(share_free(truth), bounds, project.overview("live").all_modes)
