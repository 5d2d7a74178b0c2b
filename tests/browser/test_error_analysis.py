"""From an import with no failure mode, through notes and a promoted group, to a validated judge."""

import json

from playwright.sync_api import expect

from tests.browser.test_whole_loop import follow, go, open_the_test_split, upload
from tests.support.browser import choose, press, settle
from tests.support.labelling import Screen, label_log
from tests.support.mock_model import MockModel
from tests.support.notes import REFUNDS, RUDENESS, note_in_group
from tests.support.projects import add_traces, made_up
from workbench.core.labels import Queue

ANSWERS = {"refund": "We refund it", "rude": "Not my problem", "fine": "We repair it"}
NOTES = {"refund": "Promises a refund.", "rude": "Rude to the customer."}


def write_traces(path):
    kinds = ["refund"] * 40 + ["rude"] * 20 + ["fine"] * 20
    rows = [f"{kind}-{n},Question {n}?,{ANSWERS[kind]}" for n, kind in enumerate(kinds)]
    path.write_text("\n".join(["id,question,answer", *rows]))
    return path


def kind_of(trace_id):
    return trace_id.partition("-")[0]


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def sort_next_note(page, group, is_new):
    if is_new:
        page.get_by_label("New group").fill(group)
        page.keyboard.press("Enter")
    else:
        expect(page.get_by_test_id("stBaseButton-primary")).to_contain_text(group)
        page.keyboard.press("1")


def test_from_an_import_through_notes_to_a_validated_judge(project, serve, page, tmp_path):
    project.create()
    screen = Screen(page, f"{serve(project).url}/data")
    upload(page, write_traces(tmp_path / "week.csv"))
    press(page, "Import")
    follow(page, "Read traces")
    noted = []
    for _ in range(10):
        shown = screen.shown()
        if kind_of(shown) in NOTES:
            page.keyboard.type(f"\n{NOTES[kind_of(shown)]}\n")
            noted.append(shown)
        else:
            page.keyboard.press("p")
    screen.saved()

    follow(page, "Group the notes")
    kinds = list(map(kind_of, noted))
    for at, kind in enumerate(kinds):
        expect(page.get_by_text(f"{len(kinds) - at} note")).to_be_visible()
        settle(page)
        sort_next_note(page, kind.title(), is_new=kind not in kinds[:at])
    page.get_by_role("link", name="See which problems are common").click()
    expect(page.get_by_role("row", name="Refund")).to_contain_text(f"{kinds.count('refund')}0% (")
    page.get_by_role("link", name="Make a failure mode of a group").click()
    choose(page, "Group", "Refund")
    page.get_by_label("What does a failing answer do?").fill("It promises a refund.")
    press(page, "Make the failure mode")
    page.get_by_role("button", name="Label traces").click()

    expect(page.get_by_label("Reason")).to_have_value(NOTES["refund"])
    assert label_log(project, "Refund") == []
    for _ in range(kinds.count("refund")):
        screen.press("f")
    for _ in range(30):
        shown = screen.shown()
        page.keyboard.type("fA refund.\n" if kind_of(shown) == "refund" else "p")
    screen.saved()
    confirmed = [(e.trace_id, e.reason) for e in label_log(project, "Refund") if e.queue is Queue.NOTED]
    assert confirmed == [(id_, NOTES["refund"]) for id_ in noted if kind_of(id_) == "refund"]

    go(page, "Failure modes", "Split")
    press(page, "Split them")
    go(page, "Judge")
    page.get_by_text("Keywords", exact=True).click()
    settle(page)
    page.get_by_label("Name", exact=True).fill("rule")
    page.get_by_role("textbox", name="Keywords").fill("refund")
    page.get_by_label("Name", exact=True).click()
    settle(page)
    press(page, "Make the judge")
    go(page, "Validate")
    open_the_test_split(page)
    test = project.validation_of("rule").validation.test
    assert (test.tpr.value, test.tnr.value) == (1, 1)


def test_a_model_proposes_and_drafts_and_a_person_splits_merges_and_accepts(project, serve, page):
    add_traces(project, "week", made_up("abcd"))
    note_in_group(project, "Mixed", {"a": REFUNDS[0], "b": RUDENESS[0]})
    project.add_note("c", RUDENESS[1])
    project.add_note("d", "Too long.")
    groups = [{"name": "Tone", "notes": [3]}, {"name": "Length", "notes": [4]}]
    with MockModel(lambda call: json.dumps({"groups": groups, "definition": "It is rude."})) as model:
        page.goto(f"{serve(project).url}/notes?tab=Group")
        page.get_by_text("Propose groups with a model").click()
        page.get_by_role("textbox", name="Base URL").fill(model.url)
        page.get_by_role("textbox", name="Model").fill("openai:mock-judge")
        page.keyboard.press("Enter")
        expect(page.get_by_text("1 new call")).to_be_visible()
        press(page, "Propose groups")
        page.get_by_test_id("stCheckbox").get_by_text("Tone").click()
        press(page, "Accept the ticked groups")

        open_tab(page, "Edit groups")
        page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 88})  # the second row's box
        page.get_by_role("combobox", name="Move to").fill("Manners")
        page.keyboard.press("Enter")
        press(page, "Move 1 note")
        choose(page, "Group", "Tone")
        page.get_by_role("button", name="Merge").click()
        choose(page, "Move all its notes into", "Manners")
        press(page, "Merge the groups")
        assert [note.group for note in project.list_notes().notes] == ["Mixed", "Manners", "Manners", None]

        open_tab(page, "Make a failure mode")
        page.reload()
        page.get_by_text("Draft a definition with a model").click()
        page.get_by_role("textbox", name="Base URL").fill(model.url)
        page.get_by_role("textbox", name="Model").fill("openai:mock-judge")
        page.keyboard.press("Enter")
        press(page, "Draft a definition")
        press(page, "Use it below")
        press(page, "Make the failure mode")
    [mode] = project.list_modes()
    assert (mode.name, mode.criteria.definition) == ("Manners", "It is rude.")
