"""What a judge may read before it judges: examples from train, and no text of dev or test."""

from collections.abc import Iterator, Sequence

from workbench.core.errors import WorkbenchError
from workbench.core.labels import LabelledTrace, Mode, Part
from workbench.core.traces import Trace
from workbench.judges.kinds import judge_for
from workbench.judges.protocol import PromptTexts
from workbench.judges.spec import Example, JudgeSpec
from workbench.prompts.examples import pick_examples, usable_examples
from workbench.prompts.leaks import leak_finder, said_in
from workbench.prompts.templates import DEFAULT_TEMPLATES
from workbench.store.data import traces
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.labelling import modes, splits
from workbench.workflows.notes.leaks import refuse_sealed_notes

# How many to pick automatically, or train traces by id, or snapshots from a judge's file.
ExampleChoice = int | Sequence[str | Example]
USUAL_EXAMPLES = 4
_LONGEST_USUAL_PROMPT = 60_000  # characters, before the trace: about 15,000 tokens, which every call pays for
_DEFAULT_TEXTS = [
    text for defaults in DEFAULT_TEMPLATES.values() for by_reply in defaults for text in by_reply.values()
]


def train_traces(store: Store, mode: str) -> list[LabelledTrace]:
    """List the labelled traces that a judge's examples can be chosen from."""
    with store.read() as db:
        return _usable(db, modes.named(db, mode))


def with_usual_examples(db: Db, mode: Mode, spec: JudgeSpec) -> JudgeSpec:
    """Give a judge its first examples, or fewer where they would leave a model little room for the trace."""
    most = 2 if spec.provider == "hf" else USUAL_EXAMPLES  # small models read short prompts
    examples = chosen_examples(db, mode, most, ())
    while examples and not _leaves_room(spec.changed(examples=examples)):
        examples = examples[:-2]  # a Fail and a Pass
    return spec.changed(examples=examples)


def _leaves_room(spec: JudgeSpec) -> bool:
    calls = judge_for(spec).calls(Trace("", "", ""), ())
    return bool(calls) and len(calls[0].request.prompt) <= _LONGEST_USUAL_PROMPT


def _usable(db: Db, mode: Mode) -> list[LabelledTrace]:
    return usable_examples(splits.labelled(db, mode, Part.TRAIN), mode.scope)


def chosen_examples(db: Db, mode: Mode, choice: ExampleChoice, known: Sequence[Example]) -> list[Example]:
    """Pick the examples. `known` are the previous version's, which may have come from another project."""
    train = _usable(db, mode)
    if isinstance(choice, int):
        if choice < 0:
            raise WorkbenchError("The number of examples cannot be negative.")
        return [Example.of(item) for item in pick_examples(train, choice)]
    in_train = {item.trace.id: item for item in train}
    snapshots = {item.trace_id: item for item in (*known, *choice) if isinstance(item, Example)}
    wanted = {item.trace_id if isinstance(item, Example) else item: item for item in choice}
    in_project = traces.by_id(db, wanted)
    chosen = []
    for trace_id, given in wanted.items():
        if trace_id in in_train:
            chosen.append(given if isinstance(given, Example) else Example.of(in_train[trace_id]))
        elif trace_id in snapshots and trace_id not in in_project:
            chosen.append(snapshots[trace_id])
        else:
            raise WorkbenchError(
                f"{trace_id!r} is not a labelled trace in the train split of {mode.name!r}, or it has an "
                "attachment or nothing to judge. "
                "Examples come from train only: choose others, or have them picked automatically."
            )
    return chosen


def relabelled(db: Db, mode: Mode, examples: Sequence[Example]) -> list[Example]:
    """Keep the examples that have a label under the present criteria, with that label."""
    train = {item.trace.id: item for item in splits.labelled(db, mode, Part.TRAIN)}
    return [Example.of(train[example.trace_id]) for example in examples if example.trace_id in train]


def _free_texts(db: Db, mode: Mode, texts: PromptTexts) -> Iterator[str]:
    """Yield what a prompt may quote. It is read only if the prompt shares words with a dev or test trace."""
    yield from (*texts.criteria, *_DEFAULT_TEXTS)
    for part, trace in splits.traces_in(db, mode, *Part):
        yield trace.system
        if part is Part.TRAIN:
            yield from (*said_in(trace), *trace.context)


def refuse_leaks(db: Db, mode: Mode, texts: PromptTexts) -> None:
    """Refuse a prompt that quotes a dev or test trace, since the judge could not be measured on it."""
    in_train: set[str] = set()
    if texts.examples:
        in_train = {text for item in splits.labelled(db, mode, Part.TRAIN) for text in said_in(item.trace)}
    prompts = {
        "The template": texts.instructions,
        "An example": " | ".join(text for text in texts.examples if text not in in_train),
    }
    # Most judges have a default template and examples from train, and then no trace needs reading.
    written = {where: text for where, text in prompts.items() if text not in ("", *_DEFAULT_TEXTS)}
    if not written:
        return
    for where, prompt in written.items():
        find = leak_finder(prompt, _free_texts(db, mode, texts))
        for part, trace in splits.traces_in(db, mode, Part.DEV, Part.TEST):
            words = find(trace)
            if words:
                whose = "a test trace"
                if part is Part.DEV:
                    whose = f"the dev trace {trace.id!r} (“{words[:120]}”)"
                raise WorkbenchError(
                    f"{where} contains text of {whose}, so the judge's score would flatter it. "
                    "Describe the case in general words, or use an example from train."
                )
        refuse_sealed_notes(db, where, prompt, _free_texts(db, mode, texts))
