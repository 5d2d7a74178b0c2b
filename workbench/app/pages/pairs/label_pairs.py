"""Experts choose the better of two answers, without knowing whose they are or what the judge said."""

from workbench.app.label_screen import Answer, Instructions, Item, Meter, Option, labelling_screen
from workbench.app.navigation import next_step
from workbench.app.pages.pairs.pair_widgets import pick_comparison
from workbench.app.widgets.chat import bubble_html, lead_up_html, markdown_html, passages_html, reference_html
from workbench.core.hashing import digest
from workbench.core.traces import Trace
from workbench.store.db.database import Store
from workbench.workflows.labelling.leases import ClientState
from workbench.workflows.pairs.comparisons import list_comparisons
from workbench.workflows.pairs.pair_labelling import (
    BlindPair,
    PairChoice,
    label_pairs,
    own_pair_count,
    pairs_to_label,
)

_OPTIONS = (
    Option("a", "A is better", ("a", "1")),
    Option("tie", "Tie", ("t", "3")),
    Option("b", "B is better", ("b", "2")),
)


def show(store: Store) -> None:
    comparison = pick_comparison(store)
    name = comparison.name

    def instructions() -> Instructions:
        done = Meter("Pairs you have labelled", own_pair_count(store, comparison))
        return Instructions("Which answer is better?", markdown_html(comparison.criteria), _OPTIONS, [done])

    def next_items(client: ClientState) -> list[Item]:
        return [
            _item(pair, [name, digest(comparison.meaning)]) for pair in pairs_to_label(store, name, client)
        ]

    def save(answers: list[Answer]) -> dict[str, str]:
        refused: dict[str, str] = {}
        for of, shown in dict.fromkeys(tuple(answer.facts) for answer in answers):
            choices = [
                PairChoice(each.uid, each.id, each.choice, each.reason)
                for each in answers
                if tuple(each.facts) == (of, shown)
            ]
            if shown in [digest(each.meaning) for each in list_comparisons(store) if each.name == of]:
                refused |= label_pairs(store, of, choices)
            else:
                refused |= {choice.uid: "The criteria have changed. Reload the page." for choice in choices}
        return refused

    labelling_screen(
        store,
        kind="pairs",
        selection=[name, comparison.meaning],
        instructions=instructions,
        next_items=next_items,
        save=save,
    )
    next_step("pair_check", "Check the judge against these labels")


def _item(pair: BlindPair, facts: list[str]) -> Item:
    """Passages that both share go beside them. A system prompt that differs would give its side away."""
    left, right, passages = pair.left, pair.right, ""
    if left.system != right.system:
        left, right = left._replace(system=""), right._replace(system="")
    if left.context == right.context:
        passages = passages_html(left.context)
        left, right = left._replace(context=()), right._replace(context=())
    return Item(pair.id, _html(left, right, raw=False), _html(left, right, raw=True), facts, passages)


def _html(left: Trace, right: Trace, *, raw: bool) -> str:
    """A lead-up that both share is shown once."""
    lead_ups = [lead_up_html(side, raw=raw) for side in (left, right)]
    shared = lead_ups[0] if lead_ups[0] == lead_ups[1] else ""

    def column(title: str, side: Trace, lead_up: str) -> str:
        answer = bubble_html("final", title, side.answer or "(No final answer.)", raw=raw)
        return f'<div class="chat">{lead_up}{answer}</div>' if not shared else answer

    sides = column("Answer A", left, lead_ups[0]) + column("Answer B", right, lead_ups[1])
    note = reference_html(left.references or right.references, [left.answer, right.answer], raw=raw)
    return f'<div class="chat">{shared}<div class="side-by-side">{sides}</div>{note}</div>'
