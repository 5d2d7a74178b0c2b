"""Experts choose the better of two answers, without knowing whose they are or what the judge said."""

from collections import defaultdict
from functools import partial

from workbench.app.label_screen import (
    Answer,
    Instructions,
    Item,
    Meter,
    Option,
    Question,
    Task,
    labelling_screen,
)
from workbench.app.navigation import next_step
from workbench.app.pages.labelling.empty_queue import why_no_pair
from workbench.app.pages.pairs.pair_widgets import pick_comparison
from workbench.app.widgets.chat import bubble_html, lead_up_html, passages_html, reference_html
from workbench.app.widgets.markup import markdown_html
from workbench.core.hashing import digest
from workbench.core.traces import Trace
from workbench.store.db.database import Store
from workbench.workflows.labelling.leases import ClientState, OutOfReach
from workbench.workflows.pairs.listing import list_comparisons
from workbench.workflows.pairs.pair_labelling import (
    BlindPair,
    PairChoice,
    label_pairs,
    own_pair_count,
    pairs_out_of_reach,
    pairs_to_label,
)

_OPTIONS = (
    Option("a", "A is better", ("a", "1")),
    Option("tie", "Tie", ("t", "3")),
    Option("b", "B is better", ("b", "2")),
)


def show(store: Store) -> None:
    comparison = pick_comparison(store, insist=True)
    name, left = comparison.name, OutOfReach()

    def instructions() -> Instructions:
        done = Meter("Pairs you have labelled", own_pair_count(store, comparison))
        question = Question("Which answer is better?", markdown_html(comparison.criteria), _OPTIONS)
        return Instructions([question], [done], why_no_pair(left))

    def next_items(client: ClientState) -> list[Item]:
        nonlocal left
        pairs = pairs_to_label(store, name, client)
        if len(pairs) < client.want:
            left = pairs_out_of_reach(store, comparison, [*client.held, *(pair.id for pair in pairs)])
        return [_item(pair, [name, digest(comparison.meaning)]) for pair in pairs]

    labelling_screen(
        store,
        kind="pairs",
        selection=[name, comparison.meaning],
        instructions=instructions,
        next_items=next_items,
        save=partial(_save, store),
    )
    next_step("pair_check", "Check the judge against these labels")


def _save(store: Store, answers: list[Answer]) -> dict[str, str]:
    by_facts = defaultdict(list)
    for answer in answers:
        choice = PairChoice(answer.uid, answer.id, answer.choice, answer.reason, answer.replaces)
        by_facts[tuple(answer.facts)].append(choice)
    meanings = {comparison.name: digest(comparison.meaning) for comparison in list_comparisons(store)}
    refused: dict[str, str] = {}
    for (name, meaning_shown), choices in by_facts.items():
        if meanings.get(name) == meaning_shown:
            refused |= label_pairs(store, name, choices)
        else:
            refused |= {choice.uid: "The criteria have changed. Reload the page." for choice in choices}
    return refused


def _item(pair: BlindPair, facts: list[str]) -> Item:
    """Put shared passages beside the answers, and hide system prompts that would give a side away."""
    left, right, passages = pair.left, pair.right, ""
    if left.system != right.system:
        left, right = left._replace(system=""), right._replace(system="")
    if left.context == right.context:
        passages = passages_html(left.context)
        left, right = left._replace(context=()), right._replace(context=())
    html, raw_html = _html(left, right, raw=False), _html(left, right, raw=True)
    return Item(pair.id, html, raw_html, [Task(facts=facts)], passages)


def _html(left: Trace, right: Trace, *, raw: bool) -> str:
    """Draw the answers side by side. A lead-up that both share is shown once, above them."""
    lead_a, lead_b = lead_up_html(left, raw=raw), lead_up_html(right, raw=raw)
    answer_a = bubble_html("final", "Answer A", left.answer or "(No final answer.)", raw=raw)
    answer_b = bubble_html("final", "Answer B", right.answer or "(No final answer.)", raw=raw)
    if lead_a == lead_b:
        shared, sides = lead_a, answer_a + answer_b
    else:
        shared, sides = (
            "",
            f'<div class="chat">{lead_a}{answer_a}</div><div class="chat">{lead_b}{answer_b}</div>',
        )
    note = reference_html(left.references or right.references, [left.answer, right.answer], raw=raw)
    return f'<div class="chat">{shared}<div class="side-by-side">{sides}</div>{note}</div>'
