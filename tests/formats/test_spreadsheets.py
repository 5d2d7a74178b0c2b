"""Tables as people save them, bad files, and the limits."""

import csv
import gzip
import io
import json
import zipfile
from datetime import datetime

import pytest
from openpyxl import Workbook

from workbench import Verdict, WorkbenchError, read_traces
from workbench.formats.labels.values import VerdictReader
from workbench.formats.tables import limits
from workbench.formats.tables.sources import Source
from workbench.formats.traces.reading import TraceReader
from workbench.formats.traces.times import utc_time

HEADER = ["id", "question", "answer"]
ROWS = [
    [
        "007",
        "Czy mogę zwrócić żółtą kurtkę po dziesięciu dniach?",
        "Tak, zwrot jest możliwy; przesyłkę opłacamy.",
    ],
    ["7", 'It shows "{{code}}", why?', "A fault.\nUse TRAIL10."],
    ["8", "Which region?", "NA"],
]


def text(rows=(HEADER, *ROWS), **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def read(tmp_path, content, name="a.csv", **columns):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_traces(tmp_path / name, **columns)


def workbook(**sheets):
    book, out = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


JSONL = "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS)
SAVED = {
    "bom.csv": text().encode("utf-8-sig"),
    "utf16.txt": text(delimiter="\t").encode("utf-16"),
    "cp1250.csv": text(delimiter=";").encode("cp1250"),
    "sep.csv": "sep=;\n" + text(delimiter=";"),
    "mac.csv": text(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "titled.csv": text([["Export, March"], ["By", "Ann"], [], HEADER, ROWS[0], ["", "", ""], *ROWS[1:]]),
    "cased.csv": text([[" ID", "User Question ", "Model answer"], *ROWS]),
    "trailing.csv": text([[*row, ""] for row in (HEADER, *ROWS)]),
    "packed.csv.gz": gzip.compress(text().encode()),
    "packed.jsonl.gz": gzip.compress(JSONL.encode()),
    "utf16.jsonl": JSONL.encode("utf-16"),
    "lines.json": JSONL,
    "array.jsonl": json.dumps([json.loads(line) for line in JSONL.splitlines()], indent=1),
    "notes.xlsx": workbook(
        Notes=[["Read me"]], Data=[["Title"], [], *([None, *row] for row in (HEADER, *ROWS))]
    ),
    "halves.xlsx": workbook(March=[HEADER, ROWS[0]], April=[HEADER, *ROWS[1:]]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_resaved_table_reads_the_same(tmp_path, name):
    assert [list(trace[:3]) for trace in read(tmp_path, SAVED[name], name)] == ROWS


@pytest.mark.parametrize(
    ("encoding", "question", "answer"),
    [
        ("cp1252", "Où est ma commande?", "Elle arrive à 15h, désolé."),
        ("cp1252", "Größe M?", "It’s “ja”, für 5 €."),
        ("cp1250", "Czy mogę zwrócić żółtą kurtkę?", "Yes."),
        ("cp1250", "Gdzie są moje buty?", "On their way."),
        ("cp932", "返品できますか", "Yes."),
        ("cp1251", "Где мой заказ?", "Он прибудет в пятницу."),
        ("cp932", "注文した寝袋はいつ届きますか？", "寝袋は明日の午後に届く予定です。"),
    ],
)
def test_windows_code_pages(tmp_path, encoding, question, answer):
    english = [[n, "Where is my order?", "It should reach you on Friday."] for n in range(60)]
    *_, trace = read(tmp_path, text([HEADER, *english, ["x", question, answer]]).encode(encoding))
    assert (trace.question, trace.answer) == (question, answer)


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_files_that_pandas_wrote(tmp_path, suffix):
    import pandas

    chat = [{"role": "user", "content": "Who's there?"}, {"role": "assistant", "content": "Me."}]
    frame = pandas.DataFrame({"messages": [chat], "contexts": [["a", "b"]]})
    getattr(frame, f"to_{suffix}")(tmp_path / f"a.{suffix}")
    [trace] = read_traces(tmp_path / f"a.{suffix}")
    assert (trace.question, trace.answer, trace.context) == ("Who's there?", "Me.", ("a", "b"))


def test_a_folder_is_read_file_by_file(tmp_path):
    (tmp_path / "a.csv").write_text(text([HEADER, ROWS[0]]), encoding="utf-8")
    (tmp_path / "deeper").mkdir()
    (tmp_path / "deeper" / "b.jsonl").write_text('{"id": 1, "prompt": "Q", "completion": "A"}')
    (tmp_path / "README.md").write_text("Not data.")
    assert [trace.id for trace in read_traces(tmp_path)] == ["007", "1"]


def test_dotted_paths_reach_into_lists_and_json_text(tmp_path):
    record = json.dumps({"call": {"args": [{"q": "Q"}]}, "result": json.dumps({"texts": ["x", "A"]})})
    [trace] = read(tmp_path, record, "a.json", question="call.args.0.q", answer="result.texts.-1")
    assert (trace.question, trace.answer) == ("Q", "A")


def test_tab_separated_text_keeps_its_bare_quotes(tmp_path):
    traces = read(tmp_path, 'question\tanswer\nQ\t"Hey Jude" by them\nR\tB\n', "a.tsv")
    assert [trace.answer for trace in traces] == ['"Hey Jude" by them', "B"]


def test_a_guessed_encoding_is_reported(tmp_path):
    (tmp_path / "a.csv").write_bytes(SAVED["cp1250.csv"])
    reading = TraceReader(Source(tmp_path / "a.csv"), {})
    assert "was read as cp1250" in " ".join(reading.source.notes)


def test_workbook_numbers_and_dates(tmp_path):
    rows = [[*HEADER, "date"], [7, "Year?", 1991, datetime(2026, 3, 2, 9, 30)]]
    [trace] = read(tmp_path, workbook(Data=rows), "a.xlsx")
    assert (trace.id, trace.answer, trace.time) == ("7", "1991", "2026-03-02T09:30:00+00:00")


def test_a_cell_merged_downwards_belongs_to_each_row(tmp_path):
    book = Workbook()
    for row in ([], [None, "question", "answer"], [None, "Q", "A"], [None, None, "B"], [None, "R", "C"]):
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "a.xlsx")
    assert [trace[1:3] for trace in read_traces(tmp_path / "a.xlsx")] == [("Q", "A"), ("Q", "B"), ("R", "C")]


def test_other_columns_are_metadata_unless_they_give_a_label_away(tmp_path):
    record = {"question": "Q", "answer": "A", "channel": "web", "ann": "Fail", "gpt": "No, it is wrong."}
    record |= {
        "toneReason": "Rude.",
        "is_bad": True,
        "metadata": {"plan": "pro", "deep": {"judge_score": 3, "n": 5}},
    }
    [trace] = read(tmp_path, json.dumps(record), "a.json")
    assert trace.metadata == {"channel": "web", "plan": "pro", "deep": {"n": 5}}


@pytest.mark.parametrize(
    "value",
    [
        "2026-03-25T14:30:00Z",
        "2026-03-25 15:30+01:00",
        "25/03/2026 14:30",
        "3/25/2026 2:30 PM",
        "25.03.2026 14:30",
        "25 March 2026, 14:30",
        "2026/03/25 14:30",
        1774449000,
        "1774449000000",
        46106.604166667,
    ],
)
def test_spellings_of_a_time(value):
    assert utc_time(value, None) == "2026-03-25T14:30:00+00:00"


def test_an_ambiguous_date_is_settled_by_its_column_or_asked(tmp_path):
    table = "question,answer,date\nQ,A,01/02/2026\n"
    assert read(tmp_path, table + "R,B,25/02/2026\n")[0].time.startswith("2026-02-01")
    assert read(tmp_path, table + "R,B,02/25/2026\n")[0].time.startswith("2026-01-02")
    assert read(tmp_path, table + "R,B,unknown\n", day_first=True)[1].time == ""
    with pytest.raises(WorkbenchError, match=r"row 2: '01/02/2026' .* --day-first"):
        read(tmp_path, table)


@pytest.mark.parametrize(
    ("column", "options", "passes", "fails"),
    [
        ("label", {}, ["Pass", "correct", "ｐａｓｓ"], [" FAIL ", "bad", "Fail."]),
        ("Acceptable?", {}, ["Yes", "TRUE", 1.0, "1.0", True], ["no", "FALSE", 0, "0,0", False]),
        ("has_error", {"pass_value": "0"}, ["no", False, 0.0], ["yes", "TRUE", "1.0"]),
        ("rating", {"pass_value": "4"}, ["4"], [1, "2", 3.0]),
        ("score", {"pass_from": 0.8}, [0.8, "1", "0,9"], [0, "0.79"]),
        ("ocena", {"pass_value": "Dobra"}, ["dobra"], ["zła"]),
    ],
)
def test_spellings_of_a_label(column, options, passes, fails):
    scale = VerdictReader(column, **options)
    assert {scale.read(value) for value in passes} == {Verdict.PASS}
    assert {scale.read(value) for value in fails} == {Verdict.FAIL}
    assert {scale.read(value) for value in (None, "", " ", "n/a")} == {None}


@pytest.mark.parametrize(
    ("column", "pass_value", "values"),
    [
        ("has_error", None, [1]),
        ("label", None, ["yes"]),
        ("label", None, ["pas"]),
        ("label", "1", [0.5]),
        ("label", "yes", ["unsure"]),
        ("label", "pass", ["pas"]),
        ("label", "keep", ["drop", "kep"]),
        ("label", "save", ["safe", "safe"]),
        ("label", "5", [0, 1]),
    ],
)
def test_a_label_that_would_be_a_guess_is_refused(column, pass_value, values):
    scale = VerdictReader(column, pass_value)
    with pytest.raises(WorkbenchError, match=column):
        [*map(scale.read, values), scale.check()]


GOOD = '{"question": "Q", "answer": "A"}\n'
BAD = {
    "short.csv": ("id,question,answer\n1,Q,A\n2,Q\n", "row 3: has 2 cells, but the header names 3"),
    "long.csv": ("id,question,answer\n1,Q,Yes, sure\n", "row 2: has 4 cells"),
    "open.csv": ('id,question,answer\n1,Q,"A\n2,Q,B\n', "row 2 opens a quote"),
    "open_last.tsv": ('id\tquestion\tanswer\n1\tQ\tA\n2\tQ\t"The start of an ans', "row 3 opens a quote"),
    "twice.csv": ("question,answer,answer\nQ,A,B\n", "two columns are named 'answer'"),
    "blank.csv": ("id,question,answer\n1,,A\n", "row 2: it has no question"),
    "unknown.csv": ("a,b\n1,2\n", "--question and --answer, from: a, b"),
    "empty.csv": ("", "no rows"),
    "damaged.csv": ("question,answer\nżółć,A\n".encode() + b"Q,\xff\n", "line 3 is not utf-8"),
    "cut.jsonl": (GOOD + '{"question": "Q", "ans', "row 2: not valid JSON"),
    "list.jsonl": (GOOD + "[1]\n", "row 2: a record must be a JSON object"),
    "cut.json": ('[\n{"question": "Q",\n', "not valid JSON at line 3"),
    "deep.jsonl": (GOOD + '{"a":' * 150 + "1" + "}" * 150, "row 2: .* nested more than 100"),
    "deeper.json": ("[" * 100_000, "nested more than 100"),
    "id.jsonl": (
        '{"id": 1.2345678901234568e22, "question": "Q", "answer": "A"}',
        "too long to keep its digits",
    ),
    "cut.jsonl.gz": (gzip.compress(JSONL.encode())[:-20], "damaged or cut short"),
    "two.xlsx": (workbook(A=[HEADER, ROWS[0]], B=[HEADER[1:], ROWS[0][1:]]), "--sheet: 'A', 'B'"),
    "text.xlsx": ("id,question", "not an Excel workbook"),
    "text.parquet": ("id,question", "not a Parquet file"),
    "a.pdf": ("%PDF", "Save it as one of"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, name):
    content, words = BAD[name]
    with pytest.raises(WorkbenchError, match=f"^{name}.*{words}"):
        read(tmp_path, content, name)


def test_a_line_past_the_limit_is_refused(tmp_path):
    with pytest.raises(WorkbenchError, match="line 2 is over 16 MB"):
        read(tmp_path, GOOD + " " * limits.RECORD_SIZE + GOOD, "a.jsonl")


def test_files_that_unpack_to_far_more_are_refused(tmp_path):
    filler = (b" " * limits.MB + b"\n") * 80
    with pytest.raises(WorkbenchError, match="unpacks to over 500 times"):
        read(tmp_path, gzip.compress(filler), "a.jsonl.gz")
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", filler)
    with pytest.raises(WorkbenchError, match="unpacks to over 500 times"):
        read_traces(tmp_path / "a.xlsx")


def test_a_stray_cell_in_the_far_corner_is_refused(tmp_path):
    book = Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(WorkbenchError, match="stray cells"):
        read_traces(tmp_path / "a.xlsx")
