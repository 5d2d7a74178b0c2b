"""Bradley-Terry ratings with 1,000 resamples, against evalica's bootstrap (`pip install evalica`).

evalica is timed on fewer resamples, and its time is scaled up to 1,000. Its fixed cost, measured with two
runs of different lengths, is counted once. Both resample matches; times are CPU seconds on one thread.
"""

import sys
import time

import evalica
import numpy as np
from threadpoolctl import threadpool_limits

from workbench import bradley_terry

RESAMPLES, TARGET = 1000, 20
# (matches, systems, evalica's resamples)
SIZES = [(20_000, 20, 100), (20_000, 100, 100), (1_000_000, 100, 8)]


def matches(size, systems):
    random = np.random.default_rng(0)
    strength, a = random.normal(size=systems), random.integers(systems, size=size)
    b = (a + random.integers(1, systems, size=size)) % systems
    won = random.random(size) < 1 / (1 + np.exp(strength[b] - strength[a]))
    names = np.array([f"system-{at}" for at in range(systems)])
    return names[a].tolist(), names[b].tolist(), np.where(random.random(size) < 0.1, 0.5, won).tolist()


def timed(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


def measure(size, systems, fewer):
    a, b, score = matches(size, systems)
    ours, ratings = timed(bradley_terry, a, b, score, resamples=RESAMPLES)
    grouped, _ = timed(bradley_terry, a, b, score, groups=[at // 10 for at in range(size)])
    winner = {1: evalica.Winner.X, 0: evalica.Winner.Y, 0.5: evalica.Winner.Draw}
    peer = (evalica.bootstrap, evalica.bradley_terry, a, b, [winner[each] for each in score])
    (short, _), (long, theirs) = (
        timed(*peer, n_resamples=n, bootstrap_method="percentile", random_state=0) for n in (2, fewer + 2)
    )
    scaled = short + (long - short) / fewer * (RESAMPLES - 2)
    points = 400 * np.log10(theirs.result.scores)
    gap = max(abs(ratings[name].value - 1000 - value + points.mean()) for name, value in points.items())
    print(
        f"{size:>9,} matches, {systems:>3} systems: {ours:.2f} s ({grouped:.2f} s by question); evalica "
        f"{scaled:,.1f} s, scaled from {fewer} resamples: {scaled / ours:,.0f}x (target {TARGET}x). "
        f"Ratings differ by at most {gap:.3f}."
    )
    return scaled / ours >= TARGET


if __name__ == "__main__":
    with threadpool_limits(1):
        bradley_terry(*matches(200, 3), resamples=2)  # so that no import is timed
        met = [measure(*size) for size in SIZES]
    sys.exit(not all(met))
