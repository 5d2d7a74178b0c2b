from tests.support.pairs import better, outputs
from workbench.core.users import Role, User
from workbench.workflows.labelling.leases import ClientState, OutOfReach
from workbench.workflows.pairs.listing import comparison_named
from workbench.workflows.pairs.pair_labelling import PairChoice, pairs_out_of_reach, pairs_to_label


def test_a_queue_of_pairs_that_runs_out_counts_what_is_left(project):
    project.set_up_comparison({"old": outputs("old", 1), "new": outputs("new", 2)}, better, name="c")
    assert len(pairs_to_label(project.as_user(User("Ann", Role.LABELLER)))) == 10
    skipped, held = pairs_to_label(project, "c", ClientState("tab", 8))
    project.label_pairs("c", [PairChoice("1", skipped.id, "skip")])
    left = pairs_out_of_reach(project, comparison_named(project, "c"), [held.id])
    assert left == OutOfReach(open_elsewhere=10, for_others=1)
