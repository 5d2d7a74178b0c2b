"""The full table of one database, and its summary."""

from typing import NamedTuple

from benchmarks.features.meter import Usage

MAX_MEGABYTES = 500
GROWTH_ALLOWANCE = 1.2  # on top of the data's own growth, for sorting and noise
MAX_STATUS_GROWTH = 2
SHORTEST = 0.1  # seconds; in less, noise would decide the growth


class Result(NamedTuple):
    feature: str
    interface: str
    small: Usage
    large: Usage

    @property
    def is_status(self):
        return self.feature.startswith("Status")

    @property
    def growth(self):
        return self.large.seconds / max(self.small.seconds, 0 if self.is_status else SHORTEST)

    def misses(self, sizes):
        most = MAX_STATUS_GROWTH if self.is_status else GROWTH_ALLOWANCE * sizes[1] / sizes[0]
        return self.growth > most or self.large.megabytes > MAX_MEGABYTES


def print_table(results, features, interfaces, sizes):
    cells = {}
    for result in results:
        times = f"{result.small.seconds:.2f} / {result.large.seconds:.2f} s"
        miss = " MISSED" * result.misses(sizes)
        cells[result.feature, result.interface] = f"{times}, {result.large.megabytes:.0f} MB{miss}"
    print("| Feature |", " | ".join(interface.title() for interface in interfaces), "|")
    print("|---" * (1 + len(interfaces)) + "|")
    for feature in features:
        print(f"| {feature} |", " | ".join(cells.get((feature, way), "") for way in interfaces), "|")


def print_summary(results, sizes):
    library = {result.feature: result.large.seconds for result in results if result.interface == "library"}
    others = [result for result in results if result.interface != "library" and result.feature in library]
    statuses = [result for result in results if result.is_status]
    print()
    print_worst("Worst growth", results, lambda result: result.growth, "{:.1f}x")
    print_worst("Worst growth of status", statuses, lambda result: result.growth, "{:.1f}x")
    print_worst("Most memory", results, lambda result: result.large.megabytes, "{:.0f} MB")
    print_worst("Slowest", results, lambda result: result.large.seconds, "{:.1f} s")
    print_worst(
        "Most above the library", others, lambda one: one.large.seconds - library[one.feature], "{:.1f} s"
    )
    server = sum(result.large.server for result in results)
    if server:
        print(f"- The server's share: {server / sum(result.large.seconds for result in results):.0%}")
    missed = sum(result.misses(sizes) for result in results)
    print(f"- Missed a target: {missed} of {len(results)}")


def print_worst(title, results, measure, unit):
    """Names the worst three features, each by its worst interface."""
    worst = {}
    for result in sorted(results, key=measure, reverse=True):
        worst.setdefault(
            result.feature, f"{result.feature} ({result.interface}) {unit.format(measure(result))}"
        )
    if worst:
        print(f"- {title}: {'; '.join(list(worst.values())[:3])}")
