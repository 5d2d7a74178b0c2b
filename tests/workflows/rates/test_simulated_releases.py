"""A few seeded runs of `benchmarks.releases`, which holds many runs to the exact targets."""

from benchmarks.releases import SETTINGS, play


def test_worse_releases_fail_and_equal_ones_are_not_called_different():
    """At the targets' rates, a count would go past 2 about once in a hundred seeds."""
    runs = {name: play(name, 0) for name in SETTINGS}
    assert sum(run.worse_passes for run in runs.values()) <= 2
    assert sum(run.equal_differs for run in runs.values()) <= 2
    assert runs["many_tasks"].equal_passes
