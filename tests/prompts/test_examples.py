from workbench.core.labels import LabelledTrace
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.prompts.examples import pick_examples
from workbench.prompts.leaks import leak_finder


def item(id_, text, label="fail", reason="why", **more):
    return LabelledTrace(Trace(id_, text, text), Verdict(label), reason, **more)


def test_examples_are_clear_varied_and_of_both_classes():
    train = [
        item("disputed", "one of a kind", unanimous=False),
        item("unexplained", "quite another matter", reason=""),
        item("long", "word " * 1000),
        item("kettle", "my kettle leaks"),
        item("twin", "my kettle leaks badly"),
        item("parcel", "the parcel is late"),
        item("good", "thanks", "pass"),
        item("fine", "all well", "pass"),
    ]
    assert [each.trace.id for each in pick_examples(train, 4)] == ["kettle", "good", "parcel", "fine"]
    assert pick_examples(train[:6], 4) == []


def test_a_leak_is_a_whole_text_or_a_long_excerpt_in_any_case():
    long = "We are sorry that the blue kettle arrived with a cracked lid and will send you another one today"
    assert leak_finder("x WHO wrote, the\nIliad and when? y", [])(
        Trace("", "Who wrote the Iliad and when", "")
    )
    assert leak_finder(long[13:80], [])(Trace("", "q", long))
    assert leak_finder("例如我们会在三十天内为您办理全额退款。", [])(
        Trace("", "q", "我们会在三十天内为您办理全额退款")
    )
    assert not leak_finder(long[13:80], [f"Policy: {long}"])(Trace("", "q", long))
    assert not leak_finder("Answer Yes if it is 1990 in New York.", [])(
        Trace("", "Yes", "1990", ("New York",))
    )
