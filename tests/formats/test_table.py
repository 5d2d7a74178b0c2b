import pytest

from workbench import WorkbenchError, read_traces
from workbench.formats.recorded_matches import read_matches
from workbench.formats.scores import read_examples, read_ratings
from workbench.formats.tables.table import Table


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.csv").write_text("Trace ID,Split\n1, Dev \n2,test\n,dev\n")
    return tmp_path / "a.csv"


def test_a_column_is_found_in_any_spelling_or_the_others_are_listed(file):
    table = Table.load(file)
    assert table.column("traceId") == table.first_named(["id", "trace_id", "split"]) == "Trace ID"
    with pytest.raises(WorkbenchError, match=r"a\.csv: there is no column 'x'.*: Trace ID, Split\."):
        table.column("x")


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(file):
    table = Table.load(file)
    assert [number for number, _ in table.rows_with("Split", "DEV")] == [2, 4]
    with pytest.raises(WorkbenchError, match=r"a\.csv, row 4: Trace ID is empty"):
        table.required_text(table.head[-1], "Trace ID")


@pytest.mark.parametrize(
    "read", [read_traces, read_matches, read_examples, lambda file: read_ratings(file, "r")]
)
def test_readers_refuse_an_empty_table_in_the_same_words(file, read):
    file.write_text("question,answer\n")
    with pytest.raises(WorkbenchError, match=r"a\.csv: holds no rows of data\."):
        read(file)


def test_a_misspelt_column_keyword_is_refused(file):
    with pytest.raises(WorkbenchError, match=r"'anwser'.*answer"):
        read_traces(file, anwser="Split")
