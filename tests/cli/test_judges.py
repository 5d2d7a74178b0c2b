from tests.support.mock_model import MockModel, chooses
from tests.support.tuning import MODE, fill


def test_a_rule_judge_from_first_version_to_file(project, cli, tmp_path):
    fill(project)
    first = cli("judge", "add", "j", "--mode", MODE, "--model", "rule", "--keyword", "faulty")
    cli("judge", "results", "j", code=2)
    cli("run", "j", "--on", "dev")
    results = cli("judge", "results", "j")
    assert (results["tpr"]["value"], results["tnr"]["value"], len(results["disagreements"])) == (
        0.75,
        0.875,
        6,
    )
    assert cli("judge", "add", "j", "--pattern", "slop+y", "--keyword", "")["version"] == 2
    cli("run", "j", "--on", "dev")
    compared = cli("judge", "compare", "j", 1, 2)
    assert (len(compared["fixed"]), compared["more_than_noise"]) == (6, True)
    assert "+slop+y" in compared["diff"]
    assert [each["tpr"]["value"] for each in cli("judge", "history", "j")["versions"]] == [0.75, 1]
    assert [each["value"] for each in cli("judge", "slice", "j", "--by", "topic")["slices"]] == [
        "delivery",
        "billing",
    ]
    assert cli("judge", "repeat", "j")["flip_rate"]["value"] == 0
    assert cli("judge", "restore", "j", 1)["fingerprint"] == first["fingerprint"]
    cli("judge", "export", "j", "--out", tmp_path / "j.toml")
    assert (
        cli("judge", "import", tmp_path / "j.toml", "--name", "copy")["fingerprint"] == first["fingerprint"]
    )
    assert [each["judge"] for each in cli("judge", "list")["judges"]] == ["j", "copy"]


def test_a_model_judge(project, cli, tmp_path):
    fill(project)
    template = tmp_path / "template.txt"
    template.write_text("Bad? {{ answer }} Yes or No")
    with MockModel(
        lambda call: chooses({"Yes": 0.3 if "FAULTY" in call.prompt else 0.1, "No": 0.7})
    ) as model:
        added = cli("judge", "add", "j", "--mode", MODE, "--model", "openai:m", "--base-url", model.url)
        assert (len(added["examples"]), added["unseen"]) == (4, [])
        assert cli("judge", "add", "short", "--mode", MODE, "--model", "openai:m", "--show", "history")[
            "unseen"
        ] == ["system"]
        assert cli("validate", "j", "--dry-run") == {"total": 8, "to_judge": 8, "cost": None}
        assert not model.calls
        labels = ("--probability", "--fail-label", "Yes", "--pass-label", "No")
        cli("judge", "add", "j", "--template", template, "--temperature", "none", *labels)
        assert cli("judge", "show", "j")["spec"]["temperature"] is None
        cli("run", "j", "--on", "dev")
        assert cli("judge", "preview", "j", "--trace", "dev-3")["prompt"] in [
            call.prompt for call in model.calls
        ]
        assert cli("judge", "threshold", "j")["failures_caught"] == 12
        model.respond = lambda call: "<revised_template>Sloppy? {{ answer }} Yes or No</revised_template>"
        assert "+Sloppy?" in cli("judge", "suggest", "j")["diff"]
        assert cli("judge", "suggest", "j", "--accept")["version"] == 4
    cli("judge", "add", "j", "--template", tmp_path / "missing.txt", code=2)


def test_a_judge_with_one_verdict_is_named_after_its_first_run_and_led_to_tuning(project, cli):
    with MockModel(lambda call: "Fail") as model:
        fill(project).add_judge("j", MODE, "openai:m", base_url=model.url)
        assert cli("run", "j")["same_verdict"] == cli("judge", "results", "j")["same_verdict"] == "fail"
    step = cli("status")["modes"][0]["next"]
    assert "Tune the judge" in str(step)
    assert "it fails 16 of the 16 that the experts passed" in str(step)
