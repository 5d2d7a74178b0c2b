from tests.support.labelling import label_log
from tests.support.projects import add_traces, made_up


def test_one_label_is_given_from_the_command_line(project, cli):
    add_traces(project, "first", made_up(["t1"]))
    cli("mode", "add", "rude", "--definition", "The answer is rude.")
    assert "needs a reason" in cli("label", "rude", "t1", "fail", code=2)["error"]
    assert cli("label", "rude", "t1", "fail", "--reason", "Curt.", "--labeller", "Ann")["label"] == "fail"
    assert [(e.trace_id, e.labeller, e.reason) for e in label_log(project, "rude")] == [
        ("t1", "Ann", "Curt.")
    ]
