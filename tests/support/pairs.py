"""Made-up systems whose answers state their own quality, and judges and experts who read it."""

import json
import re

from workbench.core.traces import Trace
from workbench.core.users import Role, User
from workbench.workflows.labelling.leases import ClientState
from workbench.workflows.pairs.pair_labelling import PairChoice, label_pairs, pairs_to_label


def outputs(name, quality, size=12):
    """Every third answer is poor, a different third for each quality."""
    return [
        Trace(
            f"q{i}", f"What is item {i}?", f"Quality {0 if i % 3 == quality % 3 else quality} on {i}, {name}."
        )
        for i in range(size)
    ]


def better(first, second):
    one, other = (int(re.search(r"Quality (\d)", trace.answer)[1]) for trace in (first, second))
    return "A" if one > other else "B" if other > one else "tie"


def fair_reply(call):
    one, other = (Trace("", "", text) for text in re.findall(r"<answer_[ab]>\n(.*)", call.prompt)[-2:])
    return json.dumps({"critique": "Read both.", "winner": better(one, other)})


def label_as(project, name, count, comparison=None):
    expert = project.as_user(User(name, Role.LABELLER))
    pairs = pairs_to_label(expert, comparison, ClientState(name, count))
    choices = [
        PairChoice(f"{name} {each.id}", each.id, better(each.left, each.right).lower(), "Clearer.")
        for each in pairs
    ]
    assert label_pairs(expert, comparison, choices) == {}
    pairs_to_label(expert, comparison, ClientState(name, 0))  # gives up the leases
    return pairs
