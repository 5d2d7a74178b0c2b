"""Large files are read a piece at a time, and those that unpack to too much are refused."""

import gzip
import json
import resource
import subprocess
import sys

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench import WorkbenchError
from workbench.core.chunks import CHUNK_SIZE
from workbench.formats.tables.json_stream import JsonStream
from workbench.formats.tables.limits import MB
from workbench.formats.tables.rows import rows_of
from workbench.formats.tables.sources import Source
from workbench.formats.tables.table import Table
from workbench.formats.writing import write_rows

LONG = "word " * 40_000
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
records = st.dictionaries(texts, texts | st.integers() | st.lists(texts))


def pieces(text, size):
    return (text[at : at + size] for at in range(0, len(text), size))


def items_of(text, size, path):
    stream = JsonStream(Source(path), pieces(text, size))
    assert stream.peek() == "["
    return list(stream.items())


@given(st.lists(records, max_size=5), st.integers(1, 30), st.sampled_from([None, 2]))
def test_an_array_reads_the_same_wherever_its_text_is_cut(tmp_path_factory, array, size, indent):
    assert items_of(json.dumps(array, indent=indent), size, tmp_path_factory.getbasetemp()) == array


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize(
    "text", ['[{"a": 1},\n {"a": 2},\n {"a": x}]', '[{"a": 1}, {"a": 2} {}]', "[{},\n{}"]
)
def test_a_fault_in_an_array_is_placed_in_the_whole_file(tmp_path, text, size):
    with pytest.raises(json.JSONDecodeError) as whole:
        json.loads(text)
    with pytest.raises(WorkbenchError, match=f"line {whole.value.lineno}, character {whole.value.colno} "):
        items_of(text, size, tmp_path)


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_long_rows_are_held_a_few_at_a_time(tmp_path, suffix):
    file = tmp_path / f"runs{suffix}"
    write_rows(file, ("question", "answer"), ((str(hash(str(n))) * 99, f"{n} {LONG}") for n in range(150)))
    source = Source(file)
    table = Table.stream(source, rows_of(source))
    lengths = [len(chunk) for chunk in source.chunks(table.rows, 1000)]
    assert table.has_more
    assert sum(lengths) == 150
    assert len(table.head) * len(LONG) < 2 * CHUNK_SIZE
    assert len(lengths) > 1


def packed_json(folder):
    records = b"".join(b'{"question": "Q%d", "answer": "%s"},' % (n, b"a" * 1000) for n in range(MB // 1000))
    file = folder / "big.json.gz"
    file.write_bytes(gzip.compress(b"[") + gzip.compress(records) * 600 + gzip.compress(b"{}]"))
    return file, "holds over 512 MB"


def repeated_parquet(folder):
    column = pyarrow.DictionaryArray.from_arrays([0] * 5000, ["a" * MB])
    file = folder / "big.parquet"
    pyarrow.parquet.write_table(
        pyarrow.table({"question": column, "answer": column}), file, store_schema=False
    )
    return file, "unpacks to over 500 times"


def categorical_parquet(folder):
    """As pandas writes a categorical column, which stays small until its rows are made."""
    file, cause = repeated_parquet(folder)
    column = pyarrow.DictionaryArray.from_arrays([0] * 5000, ["a" * MB])
    pyarrow.parquet.write_table(pyarrow.table({"question": column, "answer": column}), file)
    return file, cause


@pytest.mark.parametrize("make", [packed_json, repeated_parquet, categorical_parquet])
def test_a_file_that_unpacks_to_more_than_memory_is_refused_under_a_cap(tmp_path, make):
    file, cause = make(tmp_path)
    result = subprocess.run(
        [sys.executable, "-m", "workbench", "import", file, "--project", tmp_path / "project", "--json"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1536 * MB, 1536 * MB)),
    )
    assert result.returncode == 2
    assert cause in json.loads(result.stdout)["error"]


def test_a_categorical_column_with_many_values_is_not_taken_for_a_larger_one(tmp_path):
    answers = pyarrow.array([f"{n} {'a' * 200}" for n in range(20_000)]).dictionary_encode()
    table = pyarrow.table({"question": ["Q"] * 20_000, "answer": answers})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", compression="zstd")
    assert sum(1 for _ in rows_of(Source(tmp_path / "a.parquet"))) == 20_000
