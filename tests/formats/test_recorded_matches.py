import json
from functools import partial

import pytest

from workbench import WorkbenchError
from workbench.formats.recorded_matches import read_matches
from workbench.formats.system_outputs import read_systems
from workbench.pairwise.alignment import align


def table(tmp_path, *lines, header="model_a,model_b,winner", winners=None):
    (path := tmp_path / "matches.csv").write_text("\n".join([header, *lines]))
    return read_matches(path, winners)


def jsonl(path, *rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_winners_as_people_write_them(tmp_path):
    winners = {
        "model_a": 1,
        "Model B": 0,
        "A": 1,
        " b ": 0,
        "new": 0,
        "OLD": 1,
        "tie (bothbad)": 0.5,
        "": None,
    }
    matches = table(
        tmp_path, *(f"7.0;old;new;{each}" for each in winners), header="Question ID;Model A;Model B;Winner"
    )
    assert [match.score_a for match in matches] == list(winners.values())
    assert {match.question_id for match in matches} == {"7"}


def test_systems_named_like_sides(tmp_path):
    assert [match.score_a for match in table(tmp_path, "B,A,A", "C,A,C")] == [0, 1]
    assert [match.score_a for match in table(tmp_path, "B,A,A", "C,D,B")] == [1, 0]
    with pytest.raises(WorkbenchError, match=r"row 2.*a system or a side"):
        table(tmp_path, "B,A,A", "C,D,B", "C,D,C")


@pytest.mark.parametrize(
    ("line", "words"),
    [("x,y,z", "row 3: the winner 'z'"), ("x,y,1", "row 3: the winner '1'"), (",y,y", "name is missing")],
)
def test_a_bad_row_is_refused_by_number(tmp_path, line, words):
    with pytest.raises(WorkbenchError, match=words):
        table(tmp_path, "x,y,x", line)


def test_alpaca_preferences(tmp_path):
    rows = (
        {"instruction": "Q", "preference": each} for each in (1, 2, 1.5, 0, "1.75", None, -1, 0.5, 3, True)
    )
    matches = read_matches(jsonl(tmp_path / "new.jsonl", *rows))
    assert [match.score_a for match in matches] == [1, 0, 0.5, 0.5, 0.25, *[None] * 5]
    assert matches[0][1:3] == ("baseline", "new")


def preferences(tmp_path, values, header="model_a,model_b,preference", winners=None):
    matches = table(tmp_path, *(f"old,new,{value}" for value in values), header=header, winners=winners)
    return [match.score_a for match in matches]


@pytest.mark.parametrize("header", ["model_a,model_b,preference", "generator_1,generator_2,preference"])
def test_a_preference_is_read_only_where_its_meaning_is_plain(tmp_path, header):
    assert preferences(tmp_path, ["A", "b", "tie", "", "new"], header) == [1, 0, 0.5, None, 0]
    assert preferences(tmp_path, [1, 2, 1.5, ""], header) == [1, 0, 0.5, None]
    for unclear in ([1, 0], [0, 0], [0.2, 0.9], [-1, 1], [True, False], ["A", 2]):
        with pytest.raises(WorkbenchError, match="--winners"):
            preferences(tmp_path, unclear, header)


@pytest.mark.parametrize("values", [[1, 1], [0, 1, 2], [1, 2, 3], [1, 2, 3, 4, 5]])
def test_only_alpaca_evals_own_columns_imply_its_codes(tmp_path, values):
    with pytest.raises(WorkbenchError, match="do not show which system won"):
        preferences(tmp_path, values)


def test_an_alpaca_system_that_never_wins_still_draws_with_the_baselines_answer(tmp_path):
    rows = [{"output_1": "Yes.", "output_2": text, "preference": n} for text, n in (("No.", 1), ("Yes.", 0))]
    assert [match.score_a for match in read_matches(jsonl(tmp_path / "new.jsonl", *rows))] == [1, 0.5]


@pytest.mark.parametrize("column", ["preference", "winner"])
def test_users_say_what_their_codes_mean(tmp_path, column):
    read = partial(preferences, tmp_path, header=f"model_a,model_b,{column}")
    assert read(["1.0", 0, 2, -1, ""], winners="1=B, 0=A, 2=tie, -1=none") == [0, 1, 0.5, None, None]
    assert read(["TRUE", "false", "tie"], winners="true=a,false=b") == [1, 0, 0.5]
    with pytest.raises(WorkbenchError, match="row 3: the winner '2'"):
        read([1, 2], winners="1=A, 0=B")
    for wrong in ("1", "1=", "1=left side", "1=A, 1.0=B"):
        with pytest.raises(WorkbenchError, match="Give each value once"):
            read([1], winners=wrong)


def test_systems_are_named_by_model_then_file_then_folder(tmp_path):
    row = {"question": "Q?", "answer": "A."}
    files = [
        jsonl(tmp_path / "one/outputs.jsonl", row | {"model": "m"}),
        jsonl(tmp_path / "two/outputs.jsonl", row | {"model": "m"}),
        jsonl(tmp_path / "three.jsonl", row),
        jsonl(tmp_path / "both.jsonl", row | {"model": "x"}, row | {"model": "y"}),
        f"five={tmp_path / 'three.jsonl'}",
    ]
    assert list(read_systems(files)) == ["one", "two", "three", "x", "y", "five"]
    with pytest.raises(WorkbenchError, match="NAME=FILE"):
        read_systems([files[2], files[2]])


def test_flexeval_joins_on_task_inputs_and_gives_the_real_final_output(tmp_path):
    def rows(system, levels=(1, 2)):
        turns = zip(("user", "assistant", "user"), ("Hi", f"Hello from {system}", "Go on"), strict=True)
        messages = [{"role": role, "content": text} for role, text in turns]
        return [
            {"lm_output": f"{system} {n}", "extra_info": {"messages": messages, "level": n}, "references": []}
            for n in levels
        ]

    systems = read_systems(
        [jsonl(tmp_path / "a.jsonl", *rows("a")), jsonl(tmp_path / "b.jsonl", *rows("b", (2, 1)))]
    )
    keys = align(systems)
    assert keys["a"] == keys["b"][::-1]
    assert [output.trace.answer for output in systems["b"]] == ["b 2", "b 1"]


@pytest.mark.parametrize("rest", [{}, {"references": []}, {"references": [], "extra_info": {}}])
def test_answers_alone_have_no_identity(tmp_path, rest):
    systems = read_systems([jsonl(tmp_path / f"{name}.jsonl", {"lm_output": name} | rest) for name in "ab"])
    with pytest.raises(WorkbenchError, match="--by-row-order"):
        align(systems)
    assert systems["b"][0].trace.answer == "b"


def test_scores_are_read_however_their_digits_are_spelled(tmp_path):
    (file := tmp_path / "m.csv").write_text(
        "model_a,model_b,score_a\nx,y,０．５\nx,y,NaN\n", encoding="utf-8"
    )
    assert [match.score_a for match in read_matches(file)] == [0.5, None]
