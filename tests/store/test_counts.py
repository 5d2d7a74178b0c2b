"""The running counts, held against counts made from the rows, after each of many random changes."""

import json
import random
from collections import Counter
from contextlib import suppress

import pytest
from sqlalchemy import select, update

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part
from workbench.core.verdicts import Verdict
from workbench.store.data import batches
from workbench.store.db.schema import whole_schema
from workbench.store.labelling import counts, modes, sightings
from workbench.store.labelling.splits import splits

TRACES = 40
TABLES = ("final_labels", "splits", "held_out", "members", "validated_traces", "modes", "batches")
TABLES += ("validations", "judge_versions", "judges", "mode_counts")


class Team(random.Random):
    """Each public method makes one random change to the project."""

    def __init__(self, seed, project, folder):
        super().__init__(seed)
        self.project, self.folder, self.backup = project, folder, None
        self.names = iter(range(10**6))

    def _mode(self):
        if not self.project.list_modes():
            self.add_mode()
        return self.choice(self.project.list_modes()).name

    def _labeller(self):
        return self.choice(["ann", "bo"])

    def _import(self, size, batch=None, **options):
        rows = [
            {"id": f"t{n}", "question": f"Question {n % 33}?", "answer": f"Answer {n}."}
            | {"label": self.choice(["pass", "fail"]), "group": f"g{n // 2}"}
            for n in self.sample(range(TRACES), size)
        ]
        file = self.folder / "rows.jsonl"
        file.write_text("\n".join(map(json.dumps, rows)))
        self.project.import_file(file, batch=batch or self.choice("wxyz"), **options)

    def add_mode(self):
        self.project.add_mode(f"mode-{next(self.names)}", "It is wrong.")

    def import_traces(self):
        self._import(self.randint(1, 20))

    def import_verdicts(self):
        options = {"mode": self._mode(), "judge": f"judge-{next(self.names)}", "verdict": "label"}
        self._import(20, batch=f"batch-{next(self.names)}", **options)

    def import_labels(self):
        options = {"labeller": self._labeller(), "hunted": self.random() < 0.3, "relabel": True}
        self._import(self.randint(1, 30), mode=self._mode(), label="label", **options)

    def label(self):
        mode = self._mode()
        for n in self.sample(range(TRACES), 4):
            choice = self.choice(["pass", "fail", "skip", "undo"])
            queue = self.choice([None, None, "flagged", "adjudication"])
            with suppress(WorkbenchError):
                self.project.add_label(mode, f"t{n}", choice, "Why.", labeller=self._labeller(), queue=queue)

    def see_verdicts(self):
        name = self._mode()
        with self.project.write() as db:
            keys = db.scalars(select(batches.members.c.trace_key).distinct().order_by("trace_key")).all()
            sightings.record(db, modes.named(db, name), self._labeller(), keys[::2])

    def withdraw(self):
        self.project.withdraw_labels(self._mode(), self._labeller())

    def split(self):
        self.project.split(self._mode())

    def retire(self):
        self.project.retire_test_split(self._mode())

    def overlap_as_in_an_old_project(self):
        name = self._mode()
        with self.project.write() as db:
            some = (splits.c.mode_id == modes.named(db, name).id, splits.c.trace_key % 3 == 0)
            db.execute(update(splits).where(*some).values(part=self.choice(["dev", "test"])))
            counts.discard_all(db)

    def validate(self):
        judge = f"judge-{next(self.names)}"
        self.project.add_judge(judge, self._mode(), keywords=["1"])
        self.project.validate(judge)

    def remove_judge(self):
        for version in self.project.list_judges()[-1:]:
            self.project.remove_judge(version.judge)

    def redefine(self):
        definition = f"It is wrong in way {next(self.names)}."
        self.project.edit_mode(self._mode(), definition=definition, wording_only=self.random() < 0.3)

    def restore_definition(self):
        self.project.restore_mode(self._mode(), 1)

    def rename(self):
        self.project.rename_mode(self._mode(), f"mode-{next(self.names)}")

    def merge(self):
        self.project.merge_modes(self._mode(), self._mode())

    def remove_mode(self):
        self.project.remove_mode(self._mode())

    def leave_batch(self):
        with self.project.write() as db:
            for batch in batches.listed(db)[:1]:
                keys = select(batches.members.c.trace_key).where(batches.members.c.batch_id == batch.id)
                batches.leave(db, batch, db.scalars(keys.order_by("trace_key").limit(5)).all())

    def delete_batch(self):
        self.project.delete_batch(self.choice("wxyz"))

    def back_up_or_restore(self):
        if self.backup:
            self.project.replace_with_backup(self.backup)
        else:
            self.backup = self.project.backup(self.folder / "backup")


CHANGES = [change for name, change in vars(Team).items() if not name.startswith("_")]
USUAL = [Team.import_labels, Team.label, Team.split, Team.validate]


def from_rows(rows, mode):
    every_final = [row for row in rows["final_labels"] if row.mode_id == mode.id]
    finals = {row.trace_key: row for row in every_final if row.meaning == mode.criteria.meaning}
    places = {row.trace_key: row for row in rows["splits"] if row.mode_id == mode.id}
    part_of = {key: place.part for key, place in places.items()}
    tested = {key for key, part in part_of.items() if part == "test"}
    tuned = {key for key, part in part_of.items() if part in ("train", "dev")}
    fair = {key for key, place in places.items() if place.sampling == "fair"}
    label_of = {key: Verdict(row.verdict) for key, row in finals.items() if row.verdict}
    unplaced = label_of.keys() - places.keys()
    held_out = unplaced & {row.trace_key for row in rows["held_out"] if row.mode_id == mode.id}
    not_blind = {key for key in tested & fair & finals.keys() if not finals[key].blind}
    name_of = {row.id: row.name for row in rows["modes"]}
    others = [row for row in rows["splits"] if row.mode_id != mode.id]
    evidence = [row for row in rows["validated_traces"] if row.validation_id in validations_of(rows, mode)]
    standing = [row for row in evidence if row.trace_key in finals]

    def by_label(keys):
        return Counter(label_of[key] for key in keys & label_of.keys())

    def elsewhere(keys, *parts):
        return Counter(name_of[row.mode_id] for row in others if row.trace_key in keys and row.part in parts)

    return {
        "labelled": len(finals),
        "tied": len(finals) - len(label_of),
        "to_relabel": len({row.trace_key for row in every_final} - finals.keys()),
        "classes": Counter(
            (part_of.get(key), label_of[key]) for key in label_of.keys() & {*tested, *tuned, *unplaced}
        ),
        "held_out": len(held_out),
        "waiting": len(unplaced - held_out),
        "groups_in_test": len({places[key].cluster for key in tested}),
        "retired": len(places) - len(tested) - len(tuned),
        "open_elsewhere": elsewhere(tested, Part.TRAIN, Part.DEV),
        "sealed_elsewhere": elsewhere(tuned, Part.TEST),
        "hunted_in_test": by_label(tested - fair),
        "not_blind_in_test": by_label(not_blind),
        "tested_in": Counter(row.batch_id for row in rows["members"] if row.trace_key in tested),
        "evidence_left": Counter(
            row.validation_id for row in standing if finals[row.trace_key].verdict in (None, row.label)
        ),
        "fair_evidence": Counter(row.validation_id for row in evidence if row.trace_key in fair),
    }


def validations_of(rows, mode):
    judges = {row.id for row in rows["judges"] if row.mode_id == mode.id}
    versions = {row.id for row in rows["judge_versions"] if row.judge_id in judges}
    return {row.id for row in rows["validations"] if row.version_id in versions}


def check(project):
    with project.read() as db:
        rows = {name: db.execute(select(whole_schema().tables[name])).all() for name in TABLES}
        every_mode = [modes.named(db, name) for name in modes.names(db)]
        counted = [counts.of(db, mode) for mode in every_mode]
    stored = {(row.mode_id, row.meaning) for row in rows["mode_counts"]}
    assert stored == {(mode.id, mode.criteria.meaning) for mode in every_mode}  # so no reader has to count
    for mode, running in zip(every_mode, counted, strict=True):
        arguments = dict.fromkeys(("hunted_in_test", "not_blind_in_test"), Verdict)
        arguments |= dict.fromkeys(("evidence_left", "fair_evidence"), validations_of(rows, mode))
        arguments["tested_in"] = [row.id for row in rows["batches"]]
        for name, expected in from_rows(rows, mode).items():
            found = getattr(running, name)
            if name in arguments:
                found = Counter({argument: found(argument) for argument in arguments[name]})
            assert found == expected, name


@pytest.mark.parametrize("seed", [1])
def test_the_counts_follow_every_kind_of_change(project, tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)  # a restore backs up into the working directory
    team = Team(seed, project, tmp_path)
    start = [Team.add_mode] * 2 + [Team.import_labels] * 4 + [Team.split] * 4
    changes = [*CHANGES, Team.back_up_or_restore, *USUAL * 4]
    team.shuffle(changes)
    for change in start + changes:
        with suppress(WorkbenchError):  # such as a split with no labels, which must change nothing
            change(team)
        check(project)
