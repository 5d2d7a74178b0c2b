"""Damages good files at random and reads them. Anything but a WorkbenchError is a fault.

For a longer run than the tests make: python -m tests.formats.fuzzing ROUNDS
"""

import gzip
import io
import json
import random
import sys
import zipfile
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from tests.formats.test_shapes import ANSWERED
from tests.formats.test_tracing_exports import AGENT_RUNS
from workbench import NoVerdict, Verdict, WorkbenchError, parse_verdict, read_traces
from workbench.formats import exports
from workbench.formats.labels.options import LabelOptions
from workbench.formats.labels.reading import LabelReader
from workbench.formats.tables.sources import Source
from workbench.formats.traces.reading import TraceReader
from workbench.formats.writing import WRITABLE, write_rows

HERE = Path(__file__).parent
VALUES = [
    None,
    True,
    0,
    -1.5,
    10**30,
    1e308,
    float("nan"),
    "",
    " ",
    "\0",
    "\ud800",
    "user",
    "[",
    '"x"',
    '["a"]',
]
VALUES += [
    [],
    {},
    [[]],
    [None],
    [{}],
    ["user", 1],
    {"role": []},
    {"type": {}},
    {"0": 1},
    "01/02/2026",
    "9" * 30,
]
SCRAPS = [
    b'"',
    b",",
    b";",
    b"\t",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"\xff\xfe",
    b"{",
    b"[",
    b"\\",
    b"\\ud800",
    b"-1",
    b"9" * 12,
]
REPLIES = [
    '{"critique": "Fine.", "verdict": "pass"}',
    "Too rude.\n**Verdict:** FAIL",
    '```json\n{"verdict": "fail"}\n```',
]


def good_files(folder):
    files = [*HERE.glob("samples/*"), *HERE.glob("written/otel*"), HERE / "written" / "inspect.eval"]
    traces = read_traces(HERE / "samples" / "langfuse_traces.jsonl")
    for suffix in WRITABLE:
        files.append(folder / f"export{suffix}")
        write_rows(files[-1], exports.TRACES, map(exports.trace_row, traces))
    found = {file.name: file.read_bytes() for file in sorted(files, key=lambda file: file.name)}
    del found["expected.json"]
    turns = [{"speaker": "user", "text": "Q"}]
    scored = {"task_id": "t", "model_response": "A", "annotations": {"m": {"ann": {"value": "pass"}}}}
    mtrag = {"metrics": [{"name": "m", "author": "human"}], "tasks": [{"task_id": "t", "input": turns}]}
    bench = {"question_id": 1, "turns": ["Q"], "choices": [{"turns": ["A"]}], "tstamp": 1.7e9}
    found["mtrag.json"] = json.dumps(mtrag | {"evaluations": [scored]}).encode()
    for name, records in (ANSWERED | AGENT_RUNS).items():
        found[f"{name}.jsonl"] = "\n".join(map(json.dumps, records)).encode()
    return found | {"bench.jsonl": json.dumps(bench).encode(), "a.csv.gz": gzip.compress(found["export.csv"])}


def with_other_bytes(data, dice):
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(data) + 1)
        new = dice.choice([b"", dice.randbytes(1), dice.choice(SCRAPS), data[at : at + 40]])
        data = data[:at] + new + data[at + dice.choice([0, 1, len(new), 40, len(data)]) :]
    return data


def with_other_values(value, dice, chance):
    if dice.random() < chance:
        return dice.choice([*VALUES, [value], {"content": value}, json.dumps(value)])
    if isinstance(value, dict):
        kept = (item for item in value.items() if dice.random() > chance / 2)
        return {key: with_other_values(item, dice, chance) for key, item in kept}
    return [with_other_values(item, dice, chance) for item in value] if isinstance(value, list) else value


def damaged(name, data, dice):
    if dice.random() < 0.25:
        return with_other_bytes(data, dice)
    if name.endswith(".xlsx"):
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
            hit = dice.choice(["sheet1", "sheet1", "workbook", "styles"])
            for member in old.namelist():
                new.writestr(
                    member, with_other_bytes(old.read(member), dice) if hit in member else old.read(member)
                )
        return out.getvalue()
    if not name.endswith((".json", ".jsonl")) or "console" in name:
        return with_other_bytes(data, dice)
    values = map(json.loads, data.splitlines() if name.endswith(".jsonl") else [data])
    chance = dice.choice([0.01, 0.03, 0.1])
    return "\n".join(json.dumps(with_other_values(value, dice, chance)) for value in values).encode()


def read_all(file, dice):
    reading = TraceReader(Source(file, skipped=dice.choice([None, []])), {})
    column = {dice.choice(["label", "verdict"]): dice.choice([*reading.likely_label_columns, None])}
    label_reader = LabelReader(reading, LabelOptions(mode="m", pass_value="1", **column))
    for _, row, trace in reading:
        label_reader.labels(row), label_reader.outcome(row)
        assert all(
            isinstance(text, str) for text in (trace.id, trace.question, trace.answer or "", trace.group)
        )
        assert "\0" not in f"{trace.id}{trace.question}{trace.answer}"
        orjson.dumps(exports.trace_row(trace))  # what the store must be able to do


def fuzz(rounds, folder, seed=0):
    """How many damaged files were read, and how many refused."""
    files, results = good_files(folder), Counter()
    for number in range(seed, seed + rounds):
        dice = random.Random(number)
        name = list(files)[number % len(files)]
        (folder / name).write_bytes(damaged(name, files[name], dice))
        reply = with_other_bytes(dice.choice(REPLIES).encode(), dice).decode(errors="surrogateescape")
        try:
            assert isinstance(parse_verdict(reply), Verdict | NoVerdict)
            read_all(folder / name, dice)
            results["read"] += 1
        except WorkbenchError:
            results["refused"] += 1
        except BaseException as error:
            error.add_note(f"Round {number}, on {name}")
            raise
    return results


if __name__ == "__main__":
    with TemporaryDirectory() as place:
        print(dict(fuzz(int(sys.argv[1]), Path(place), *map(int, sys.argv[2:]))))
