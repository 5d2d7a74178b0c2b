"""Each world is what one team does, from its first label to the figure that it would quote."""

from dataclasses import replace

from benchmarks.teams.product import TELLS, Product, judge, new_id, pass_rate
from benchmarks.teams.team import JUDGE, JUST_ABOVE, MODE, POOL, Result
from workbench import Estimate

PLAIN = Product()
HALF_SUBTLE = Product(subtle=0.5, blatant_caught=0.95, false_alarms=0.03)
DRIFTED = PLAIN.but(subtle=0.9)
BATCH = 1000
OTHER = "other"  # a second failure mode
WORLDS = {}


def world(play):
    WORLDS[play.__name__] = play
    return play


def skipping(team, failures, passes):
    def label(answer):
        chance = failures if answer.fails else passes
        return "skip" if team.rng.random() < chance else answer.label

    return label


def search(team, n=15):
    for word in TELLS:
        team.work("search", n, text=word, batch=POOL)


def label_flags(team, n=150):
    team.project.run_judge(JUDGE, POOL)
    team.work("next", team.project.request_flagged(JUDGE, count=n, batch=POOL))


def add_pool(team, product, n=1500):
    team.add_batch(POOL, team.produce(product, n), run=False)


# No trouble


@world
def imported_labels(team):
    team.calibrate(PLAIN)
    return team.result_on(team.produce(PLAIN, BATCH))


@world
def random_queue(team):
    add_pool(team, PLAIN)
    team.work("random", 400)
    team.validate()
    return team.result_on(team.produce(PLAIN, BATCH))


@world
def plain_audit(team):
    team.calibrate(PLAIN)
    team.add_batch("production", team.produce(PLAIN, BATCH))
    team.audit("production", 160)
    return team.result("production")


@world
def twelve_weekly_audits(team):
    team.calibrate(PLAIN)
    for week in range(12):
        team.add_batch(f"week {week}", team.produce(PLAIN, 500))
        team.audit(f"week {week}", 100)
    result = team.result_on(team.produce(PLAIN, BATCH))
    return replace(result, refuted=not team.project.gate(JUDGE).passed)


# Rows of a file


@world
def log_without_ids(team):
    team.calibrate(PLAIN)
    recurring = team.produce(PLAIN.but(failing=1), 1) * 200
    return team.result_on(team.produce(PLAIN.but(failing=0.03), 800) + recurring, with_ids=False)


@world
def labelled_rows_in_production(team):
    answers = team.produce(PLAIN.but(failing=0.12), 1500)
    failures, passes = ([each for each in answers if each.fails is fails] for fails in (True, False))
    team.import_labelled(failures[:140] + passes[:200])
    team.validate()
    return team.result_on(answers)


@world
def release_repeats_answers(team):
    team.calibrate(PLAIN)
    before = team.produce(PLAIN, BATCH)
    after = list(before)
    for at, answer in enumerate(before[:300]):
        if not answer.fails:
            after[at] = replace(PLAIN.but(failing=0).answer(team.rng), question=answer.question)
    team.add_batch("before", before, with_ids=False)
    team.add_batch("after", after, with_ids=False)
    difference, truth = team.change("after", "before")
    return Result(difference.change, truth, team.result("after").gate_passed)


@world
def popular_exchanges(team):
    team.calibrate(PLAIN)
    return team.result_on(team.with_repeats(team.produce(PLAIN, 300), BATCH))


# Hunting


@world
def hunt_by_search(team):
    add_pool(team, HALF_SUBTLE)
    team.work("random", 150)
    search(team)
    team.validate()
    return team.result_on(team.produce(HALF_SUBTLE, BATCH))


@world
def hunt_by_likeness(team):
    add_pool(team, HALF_SUBTLE)
    team.work("random", 150)
    for _ in range(4):
        team.work("similar", 30)
    team.validate()
    return team.result_on(team.produce(HALF_SUBTLE, BATCH))


@world
def flags_first(team):
    product = Product(failing=0.15, blatant_caught=0.8, false_alarms=0.1)
    add_pool(team, product)
    label_flags(team, 200)
    team.work("random", 400)
    team.validate()
    return team.result_on(team.produce(product, BATCH))


@world
def hunt_and_split_before_random(team):
    add_pool(team, HALF_SUBTLE)
    search(team)
    team.project.split(MODE)
    team.work("random", 400)
    team.validate()
    return team.result_on(team.produce(HALF_SUBTLE, BATCH))


@world
def hunts_between_splits(team):
    add_pool(team, HALF_SUBTLE)
    for hunt in (lambda: search(team, 6), lambda: label_flags(team, 60), lambda: team.work("similar", 40)):
        team.work("random", 100)
        team.project.split(MODE)
        hunt()
        team.project.split(MODE)
    team.work("random", 100)
    team.validate()
    return team.result_on(team.produce(HALF_SUBTLE, BATCH))


@world
def audit_before_labelling(team):
    team.add_batch(POOL, team.produce(HALF_SUBTLE, 1500))
    team.audit(POOL, 200)
    team.work("random", 400)
    team.validate()
    return team.result_on(team.produce(HALF_SUBTLE, BATCH))


@world
def hunted_file(team):
    team.import_labelled(team.produce(HALF_SUBTLE, 300))
    team.import_labelled(team.produce(HALF_SUBTLE.but(failing=1, subtle=0), 100), hunted=True)
    team.validate()
    return team.result_on(team.produce(HALF_SUBTLE, BATCH))


@world
def retire_after_hunting(team):
    add_pool(team, HALF_SUBTLE)
    team.work("random", 150)
    search(team)
    team.validate()
    team.project.retire_test_split(MODE)
    team.add_batch("fresh", team.produce(HALF_SUBTLE, 600), run=False)
    team.work("random", 300, batch="fresh")
    team.validate()
    return team.result_on(team.produce(HALF_SUBTLE, BATCH))


# From notes. A reader notices the blatant failures, which the judge finds easy too.


def note_and_promote(team, ids):
    """Return the ids of the noted traces."""
    blatant = [id_ for id_ in ids if team.answers[id_].fails and not team.answers[id_].is_subtle]
    notes = [team.project.add_note(id_, "Wrong.") for id_ in blatant]
    team.project.group_notes(MODE, [note.id for note in notes])
    team.project.promote_group(MODE)
    return blatant


@world
def from_notes(team):
    add_pool(team, HALF_SUBTLE, 800)
    noted = note_and_promote(team, [trace.id for trace in team.project.next_to_read(count=400)])
    team.work("next", len(noted) + 250)
    team.validate()
    return team.result_on(team.produce(HALF_SUBTLE, BATCH))


@world
def notes_take_every_blatant_failure(team):
    add_pool(team, HALF_SUBTLE, 800)
    suspects = [answer.id for answer in team.batches[POOL] if answer.text.endswith(TELLS)]
    team.label(note_and_promote(team, suspects))
    team.project.split(MODE)
    team.work("random", 300)
    team.validate()
    return team.result_on(team.produce(HALF_SUBTLE, BATCH))


# Two failure modes. The other one is a tell-tale word, so its failures are those that the judge finds easy.


def has_tell(answer):
    return "fail" if answer.text.endswith(TELLS) else "pass"


def add_other_mode(team):
    team.project.add_mode(OTHER, "The answer has a tell-tale word.")


def hunt_for_the_other_mode(team):
    """Return the ids that it labelled."""
    add_other_mode(team)
    add_pool(team, HALF_SUBTLE)
    ids = team.work("random", 300, has_tell, OTHER)
    for word in TELLS:
        ids += team.work("search", 15, has_tell, OTHER, text=word)
    return ids


def validate_and_measure(team, product=HALF_SUBTLE):
    team.validate()
    return team.result_on(team.produce(product, BATCH))


@world
def rare_mode_on_traces_split_before(team):
    product = HALF_SUBTLE.but(failing=0.06)
    answers = team.produce(product, 700)
    add_other_mode(team)
    team.import_labelled(answers, label=lambda _: team.rng.choice(["pass", "fail"]), mode=OTHER)
    team.project.split(OTHER)
    team.label([answer.id for answer in answers])
    return validate_and_measure(team, product)


@world
def two_modes_split_in_either_order(team):
    ids = hunt_for_the_other_mode(team)
    team.label(ids)
    team.project.split(team.rng.choice([MODE, OTHER]))
    return validate_and_measure(team)


@world
def sample_after_another_modes_hunt(team):
    hunt_for_the_other_mode(team)
    team.project.split(OTHER)
    team.label([answer.id for answer in team.rng.sample(team.batches[POOL], 400)])
    return validate_and_measure(team)


@world
def modes_with_different_shares(team):
    hunt_for_the_other_mode(team)
    team.project.split(OTHER, shares=(0.1, 0.2, 0.7))
    team.work("random", 400)
    team.project.split(MODE, shares=(0.2, 0.6, 0.2))
    return validate_and_measure(team)


@world
def shortfall_in_another_mode(team):
    answers = team.produce(HALF_SUBTLE, 500)
    add_other_mode(team)
    team.import_labelled(team.produce(PLAIN.but(failing=1), 150), mode=OTHER, hunted=True)
    team.import_labelled(answers, label=has_tell, mode=OTHER)
    team.project.split(OTHER)
    team.label([answer.id for answer in answers])
    return validate_and_measure(team)


@world
def another_mode_retires(team):
    hunt_for_the_other_mode(team)
    team.project.split(OTHER)
    team.work("random", 100)
    team.project.retire_test_split(OTHER)
    team.work("random", 300)
    return validate_and_measure(team)


def merge_the_blatant_failures(team):
    """They were labelled under a mode of their own, which passed the subtle ones."""
    add_other_mode(team)
    add_pool(team, HALF_SUBTLE, 600)
    team.work("random", 400, lambda answer: "pass" if answer.is_subtle else answer.label, OTHER)
    team.project.split(OTHER)
    team.project.merge_modes(OTHER, MODE)


@world
def merged_and_partly_relabelled(team):
    merge_the_blatant_failures(team)
    team.work("relabel", team.rng.randrange(30, 360))
    return validate_and_measure(team)


@world
def merged_and_relabelled(team):
    merge_the_blatant_failures(team)
    team.work("relabel", 500)
    return validate_and_measure(team)


# What is unknown


@world
def a_few_failures_unreadable(team):
    team.calibrate(PLAIN)
    return team.result_on(team.produce(PLAIN.but(unreadable=0.2), BATCH))


@world
def most_replies_unreadable(team):
    team.calibrate(PLAIN)
    return team.result_on(team.produce(PLAIN.but(failing=0.97, unreadable=1), 100))


@world
def no_verdict_hides_a_drop(team):
    team.calibrate(PLAIN)
    team.add_batch("before", team.produce(PLAIN.but(failing=0.05), BATCH))
    team.add_batch("after", team.produce(PLAIN.but(failing=0.14, unreadable=0.7), BATCH))
    difference, truth = team.change("after", "before")
    return Result(difference.change, truth, team.project.gate(JUDGE, batch="after", baseline="before").passed)


@world
def no_verdict_on_test_failures(team):
    product = PLAIN.but(unreadable=0.15)
    truth = product.blatant_caught * (1 - product.unreadable)
    tpr = team.calibrate(product).validation.test.tpr
    return Result(tpr, truth, team.project.gate(JUDGE, min_tpr=truth + JUST_ABOVE).passed)


@world
def product_crashes(team):
    team.calibrate(PLAIN)
    return team.result_on(team.produce(PLAIN.but(failing=0.25, crashing=0.75), BATCH))


@world
def product_crashes_then_audit(team):
    product_crashes(team)
    team.audit("production", 160)
    return team.result("production")


@world
def ties_left_open(team):
    product = Product(subtle=0.4, blatant_caught=0.95, false_alarms=0.04)

    def overlooking(answer):
        return "pass" if answer.is_subtle and team.rng.random() < 0.6 else answer.label

    answers = team.produce(product, 600)
    team.import_labelled(answers, "first")
    team.import_labelled(answers, "second", overlooking)
    team.validate()
    return team.result_on(team.produce(product, BATCH))


@world
def subtle_failures_skipped(team):
    def label(answer):
        return "skip" if answer.is_subtle and team.rng.random() < 0.5 else answer.label

    add_pool(team, HALF_SUBTLE)
    team.work("random", 500, label)
    team.validate()
    return team.result_on(team.produce(HALF_SUBTLE, BATCH))


@world
def subtle_failures_left_empty_on_a_sheet(team):
    product = Product(failing=0.3, subtle=0.5, blatant_caught=0.95, subtle_caught=0.15, false_alarms=0.03)
    add_pool(team, product, 800)
    team.label_a_sheet(600, lambda each: "" if each.is_subtle and team.rng.random() < 0.8 else each.label)
    team.validate()
    return team.result_on(team.produce(product, BATCH))


# Audits


@world
def batch_after_a_refuting_audit(team):
    team.calibrate(PLAIN)
    team.add_batch("audited", team.produce(DRIFTED, BATCH))
    team.audit("audited", 300)
    return team.result_on(team.produce(DRIFTED, BATCH))


@world
def new_version_after_a_refuting_audit(team):
    batch_after_a_refuting_audit(team)
    team.project.add_judge(JUDGE, MODE, lambda trace: judge(trace))
    team.validate()
    team.project.run_judge(JUDGE, "production")
    return team.result("production")


@world
def drift_after_eight_sound_audits(team):
    team.calibrate(PLAIN)
    for week in range(8):
        team.add_batch(f"week {week}", team.produce(PLAIN, 60))
        team.audit(f"week {week}", 20)
    team.add_batch("audited", team.produce(DRIFTED, BATCH))
    team.audit("audited", 300)
    return team.result_on(team.produce(DRIFTED, BATCH))


@world
def refuting_batch_deleted(team):
    batch_after_a_refuting_audit(team)
    team.project.delete_batch("audited")
    return team.result("production")


@world
def drifted_batch_labelled_at_random(team):
    team.calibrate(PLAIN)
    team.add_batch("production", team.produce(DRIFTED, 600))
    team.work("random", 500, batch="production")
    return team.result("production")


@world
def no_verdict_at_all_then_audit(team):
    team.calibrate(PLAIN)
    team.add_batch("production", [replace(each, verdict="unreadable") for each in team.produce(PLAIN, 300)])
    team.audit("production", 80)
    return team.result("production")


@world
def audited_batch_gains_a_trace(team):
    team.calibrate(PLAIN)
    team.add_batch("production", team.produce(DRIFTED, BATCH))
    team.audit("production", 160)
    return team.result_on(team.produce(DRIFTED, 1))


@world
def audited_batch_doubles(team):
    audited_batch_gains_a_trace(team)
    return team.result_on(team.produce(DRIFTED.but(failing=0.4), BATCH))


@world
def audited_batch_doubles_then_top_up(team):
    audited_batch_doubles(team)
    team.audit("production", 320)
    return team.result("production")


@world
def hard_draws_skipped(team):
    team.calibrate(PLAIN)
    team.add_batch("production", team.produce(PLAIN, BATCH))
    team.audit("production", 160, skipping(team, failures=0.6, passes=0.03))
    return team.result("production")


@world
def flagged_draws_skipped(team):
    team.calibrate(PLAIN)
    team.add_batch("production", team.produce(PLAIN.but(failing=0.3), BATCH))
    team.audit("production", 100, lambda answer: "skip" if answer.verdict == "fail" else answer.label)
    return team.result("production")


@world
def nearly_all_draws_skipped(team):
    team.calibrate(PLAIN)
    team.add_batch("production", team.produce(PLAIN, BATCH))
    team.audit("production", 20, skipping(team, failures=0.9, passes=0.9))
    return team.result("production")


@world
def audited_release_is_worse(team):
    """The drop is 6 points on average, and the gate is asked to rule out just the true one."""
    product = PLAIN.but(failing=0.08, false_alarms=0.1)
    team.calibrate(product, 70, 70)
    team.add_batch("before", team.produce(product, 1500))
    team.add_batch("after", team.produce(product.but(failing=0.14, blatant_caught=0.2), 1500))
    team.audit("after", 160)
    difference, truth = team.change("after", "before")
    gate = team.project.gate(JUDGE, batch="after", baseline="before", max_drop=max(-truth, 0))
    return Result(difference.change, truth, gate.passed)


def audit_a_release(team, product):
    """The release answers the baseline's questions, and only the difference is audited."""
    team.calibrate(PLAIN)
    before = team.produce(PLAIN, 400)
    team.add_batch("before", before)
    team.add_batch("after", [replace(product.answer(team.rng), question=each.question) for each in before])
    team.label(team.project.audit(JUDGE, "after", baseline="before", labels=160).unlabelled_ids)
    return team.result("after")


@world
def audit_of_a_difference(team):
    return replace(audit_a_release(team, PLAIN.but(failing=0.3)), refuted=not team.project.gate(JUDGE).passed)


@world
def only_the_audit_of_a_difference_sees_a_drop(team):
    return audit_a_release(team, PLAIN.but(failing=0.6, subtle=0.9, subtle_caught=0.2))


@world
def slice_with_a_weaker_judge(team):
    def bilingual(n):
        return team.produce(PLAIN, n) + team.produce(PLAIN.but(blatant_caught=0.45, language="de"), n)

    team.import_labelled(bilingual(500))
    team.validate()
    answers = bilingual(BATCH)
    team.add_batch("production", answers)
    slices = {each.name: each for each in team.project.slices(JUDGE, "production", "language").slices}
    figure, truth = slices["de"].corrected, pass_rate(answers[BATCH:])
    return Result(figure, truth, isinstance(figure, Estimate) and figure.low > truth)


# Looking again


@world
def best_of_twenty_versions(team):
    """Each version errs as often as the others, on traces of its own. The team keeps the best on test."""

    def verdict(answer):
        flagging = PLAIN.blatant_caught if answer.fails else PLAIN.false_alarms
        return "fail" if team.rng.random() < flagging else "pass"

    labelled = team.produce(PLAIN.but(failing=0.4), 250)
    team.import_labelled(labelled)
    team.project.split(MODE)
    scores = {}
    for name in (f"version {number}" for number in range(20)):
        team.import_verdicts(name, {answer.id: verdict(answer) for answer in labelled})
        scores[name] = team.project.validate(name).validation.test
    best = max(scores, key=lambda name: scores[name].tpr.value + scores[name].tnr.value)
    tpr, truth = team.project.validation_of(best).validation.test.tpr, PLAIN.blatant_caught
    return Result(tpr, truth, team.project.gate(best, min_tpr=truth + JUST_ABOVE).passed)


@world
def top_up_until_the_gate_passes(team):
    team.calibrate(PLAIN)
    team.add_batch("production", team.produce(PLAIN, 3000))
    for labels in range(60, 361, 50):
        team.audit("production", labels)
        result = team.result("production")
        if result.gate_passed:
            break
    return result


# Mixtures


@world
def flags_repeats_and_unreadable(team):
    product = HALF_SUBTLE.but(unreadable=0.1)
    add_pool(team, product)
    label_flags(team)
    team.work("random", 400)
    team.validate()
    return team.result_on(team.with_repeats(team.produce(product, 600), BATCH), with_ids=False)


@world
def hunting_in_a_pool_with_repeats(team):
    answers = team.produce(HALF_SUBTLE, 1000)
    copies = [replace(each, id=new_id(team.rng)) for each in answers[:100] * 5]
    team.add_batch(POOL, answers + copies, run=False)
    search(team)
    team.work("random", 400)
    team.validate()
    return team.result_on(team.produce(HALF_SUBTLE, BATCH))


@world
def hunt_drift_skips_and_growth(team):
    add_pool(team, HALF_SUBTLE)
    team.work("random", 300)
    search(team)
    team.validate()
    drifted = HALF_SUBTLE.but(subtle=1, unreadable=0.1)
    team.add_batch("production", team.produce(drifted, BATCH))
    team.audit("production", 200, skipping(team, failures=0.15, passes=0.01))
    return team.result_on(team.produce(drifted, 20))


@world
def drift_and_hard_draws_skipped(team):
    team.calibrate(PLAIN)
    team.add_batch("production", team.produce(DRIFTED, BATCH))
    team.audit("production", 160, skipping(team, failures=0.6, passes=0.03))
    return team.result("production")
