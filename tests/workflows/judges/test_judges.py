import pytest

from tests.support.projects import add_labels, add_verdicts
from tests.support.tuning import MODE, fill, trace_of
from workbench import WorkbenchError
from workbench.core.users import Role, User
from workbench.store.db.database import Store
from workbench.store.labelling import modes
from workbench.workflows.judges.dev_figures import dev_results, judge_history
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.judge_files import export_judge, import_judge, judge_toml
from workbench.workflows.judges.previews import preview_prompt
from workbench.workflows.judges.versions import current_version, restore_judge, version_to_run
from workbench.workflows.labelling.failure_modes import add_mode
from workbench.workflows.runs.running import run_judge

ENGINEER = User("erin", Role.ENGINEER)
URL = "http://127.0.0.1:9/v1"  # stored, never called


def sloppy(trace):
    return "fail" if "sloppy" in trace.answer else "pass"


@pytest.fixture
def bench(sqlite_project):
    return fill(sqlite_project)


def reword(project, *, meaning):
    with project.write() as db:
        mode = modes.named(db, MODE)
        modes.add_criteria(
            db, mode.id, version=2, meaning=meaning, definition="NEW", exclusions="", author="x"
        )


def test_a_version_is_made_only_by_a_change_and_keeps_the_rest(project):
    first = add_judge(fill(project), "j", MODE, "openai:a", base_url=URL, key_env="MY_KEY", temperature=None)
    examples = [(each["trace_id"][:5], each["verdict"]) for each in first.spec["examples"]]
    assert examples == [("train", "fail"), ("train", "pass")] * 2
    assert add_judge(project, "j", MODE, "openai:a") == add_judge(project, "j") == first
    second = add_judge(project, "j", model="openai:b")
    assert (second.number, second.spec) == (2, first.spec | {"model": "openai:b"})
    assert restore_judge(project, "j", 1) == current_version(project, "j") == first


def test_everything_that_decides_a_verdict_is_in_the_fingerprint(bench):
    changes = [
        {"model": "openai:a"},
        {"model": "openai:b"},
        {"parts": ["history"]},
        {"examples": ["train-1", "train-2"]},
        {"examples": 0},
        {"temperature": 1},
        {"max_tokens": 9},
        {"base_url": URL},
        {"allow_self_judging": True},
        {"answers": "probability"},
        {"threshold": 0.2},
        {"template": "{{ answer }} Pass or Fail?"},
    ]
    assert len({add_judge(bench, "j", MODE, **change).fingerprint for change in changes}) == len(changes)


def test_examples_are_picked_once_a_template_shows_them(bench):
    assert add_judge(bench, "j", MODE, "openai:a", template="{{ answer }}").spec["examples"] == []
    assert len(add_judge(bench, "j", template="{{ examples[0].answer }} {{ answer }}").spec["examples"]) == 4
    add_judge(bench, "j", examples=0)
    assert add_judge(bench, "j", temperature=1).spec["examples"] == []


def test_new_wording_leaves_the_version_alone(bench):
    first = add_judge(bench, "j", MODE, "hf:some/model")
    text = judge_toml(bench, "j")
    reword(bench, meaning=1)
    assert current_version(bench, "j") == add_judge(bench, "j") == import_judge(bench, text.encode()) == first
    assert add_judge(bench, "j", threshold=0.3).spec["definition"] != "NEW"
    assert add_judge(bench, "j", examples=2).spec["definition"] == "NEW"


def test_a_new_meaning_makes_the_next_version_with_relabelled_examples(bench):
    add_judge(bench, "j", MODE, "openai:a", examples=["train-0", "train-1"])
    rule = add_judge(bench, "rule", MODE, keywords=["x"])
    reword(bench, meaning=2)
    add_labels(bench, MODE, {"train-0": "fail"})
    version = version_to_run(bench, "j")
    assert (version.number, version.spec["definition"]) == (2, "NEW")
    assert [(each["trace_id"], each["verdict"]) for each in version.spec["examples"]] == [("train-0", "fail")]
    assert (current_version(bench, "j"), current_version(bench, "rule")) == (version, rule)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": "gpt-4"}, "not a model"),
        ({"model": "recorded:x"}, "importing"),
        ({"model": "python:no_such_module.f"}, "Cannot import"),
        ({"examples": ["dev-1"]}, "train only"),
        ({"examples": ["test-1"]}, "train only"),
        ({"template": "{{ answer }} {{ label }}"}, "'label'"),
        ({"template": "{{ answer }}", "examples": ["train-1"]}, "does not show examples"),
        ({"template": "{{ answer }} \ud83d"}, "template"),
        ({"template": "{{ question }}"}, "always see the answer"),
        ({"template": "{{ answer }} " + trace_of("dev", 3).answer.upper()}, "dev trace 'dev-3'"),
        ({"base_url": "http://me:SECRET@127.0.0.1:9/v1"}, "password"),
        ({"base_url": f"{URL}?key=SECRET"}, "password"),
        ({"key_env": "gsk_SECRETx1"}, "not the key"),
        ({"temperature": "SECRET"}, "temperature"),
        ({"threshold": 0.3}, "by probability"),
        ({"answers": "probability", "threshold": float("nan")}, "threshold"),
        ({"answers": "probability", "template": "{{ answer }} Yes or No?"}, "never offers"),
        ({"model": "anthropic:a", "answers": "probability"}, "no probabilities"),
        ({"keywords": ["x"]}, "has no keywords"),
        ({"colour": "red"}, "has no colour"),
    ],
)
def test_bad_settings_are_refused_and_nothing_is_saved(bench, changes, message):
    with pytest.raises(WorkbenchError, match=message) as refusal:
        add_judge(bench, "j", MODE, **{"model": "openai:a"} | changes)
    assert "SECRET" not in str(refusal.value)
    assert bench.list_judges() == []


def test_the_test_split_is_neither_pasted_nor_revealed(bench):
    add_judge(bench, "j", MODE, "openai:a", template="{{ answer }} " + trace_of("train", 3).answer)
    with pytest.raises(WorkbenchError, match="a test trace") as refusal:
        add_judge(bench, "j", template="{{ answer }} " + trace_of("test", 3).question)
    assert not any(word in str(refusal.value) for word in ("parcel", "test-3"))
    with pytest.raises(WorkbenchError, match="not a train or dev trace"):
        preview_prompt(bench, "j", "test-3")


def test_recorded_and_other_judges_never_share_a_name(bench):
    add_verdicts(bench, MODE, "recorded", {"dev-1": "fail"})
    add_judge(bench, "rule", MODE, keywords=["x"])
    with pytest.raises(WorkbenchError, match="another name"):
        add_judge(bench, "recorded", MODE, keywords=["x"])
    with pytest.raises(WorkbenchError, match="another name"):
        add_verdicts(bench, MODE, " rule", {"dev-1": "fail"})


@pytest.mark.parametrize(
    "changes",
    [
        {"model": "openai:a", "base_url": URL},
        {"model": "openai:a", "key_env": "MY_KEY"},
        {"model": "hf:./folder"},
        {"model": sloppy},
    ],
)
def test_what_only_the_owner_may_set(bench, changes):
    engineer = bench.as_user(ENGINEER)
    owners = add_judge(bench, "owners", MODE, **changes)
    with pytest.raises(WorkbenchError, match="owner"):
        add_judge(engineer, "j", MODE, **changes)
    with pytest.raises(WorkbenchError, match="owner"):
        import_judge(engineer, judge_toml(bench, "owners").encode(), name="j")
    assert add_judge(engineer, "owners") == owners


def test_a_key_never_follows_to_another_host(bench):
    engineer = bench.as_user(ENGINEER)
    add_judge(bench, "j", MODE, "openai:a", base_url=URL, key_env="MY_KEY")
    assert add_judge(engineer, "j", model="openai:b", parts=["context"]).spec["key_env"] == "MY_KEY"
    with pytest.raises(WorkbenchError, match="owner"):
        add_judge(engineer, "j", base_url="", key_env="MY_KEY")
    assert add_judge(engineer, "j", model="anthropic:c").spec["key_env"] is None
    restore_judge(bench, "j", 1)
    assert add_judge(bench, "j", base_url="http://localhost:9/v1").spec["key_env"] is None


def test_a_python_judge(bench):
    assert "def sloppy" in add_judge(bench, "j", MODE, sloppy).spec["source"]
    run_judge(bench, "j")
    assert dev_results(bench, "j").counts.tpr.value == 1
    assert add_judge(bench, "j", model=lambda trace: 1 / 0).number == 2
    run_judge(bench, "j")
    assert dev_results(bench, "j").counts.no_verdict == 32


@pytest.mark.parametrize(
    "changes",
    [
        {"model": "openai:a", "temperature": None, "template": '"""\\ {{ answer }}\t{{ examples }}\n\n'},
        {"model": "hf:some/model", "threshold": 0.123, "parts": ["history"]},
        {"keywords": ["a b"], "patterns": [r"\d+"], "exceptions": ["no"]},
    ],
)
def test_a_file_gives_the_same_version_here_and_in_another_project(bench, tmp_path, changes):
    version = add_judge(bench, "j", MODE, **changes)
    file = export_judge(bench, "j", tmp_path / "j.toml")
    add_judge(bench, "j", model="openai:other", max_tokens=7, base_url=URL)
    assert import_judge(bench, file) == version
    assert len(judge_history(bench, "j")) == 2
    other = Store(tmp_path / "other")
    add_mode(other, MODE, "Promises a refund against policy.", exclusions="Apologies.")
    assert import_judge(other, file).fingerprint == version.fingerprint


def test_a_file_cannot_bring_in_a_dev_or_test_trace(bench):
    add_judge(bench, "j", MODE, "openai:a", examples=["train-1"])
    text = judge_toml(bench, "j")
    with pytest.raises(WorkbenchError, match="train only"):
        import_judge(bench, text.replace("train-1", "test-1").encode())
    with pytest.raises(WorkbenchError, match="An example contains text of a test trace"):
        import_judge(bench, text.replace("train-1", "elsewhere").replace("traina1", "testa1").encode())


@pytest.mark.parametrize(
    "text", [b"= x", b"\xff", b"model = 'rule'", b"name='j'\nmode='refunds'\nmodel='rule'\napi_key='SECRET'"]
)
def test_bad_files(bench, text):
    with pytest.raises(WorkbenchError) as refusal:
        import_judge(bench, text)
    assert "SECRET" not in str(refusal.value)
