"""The Bradley-Terry likelihood on win matrices, where `wins[..., i, j]` is how often i beat j."""

import numpy as np
from numpy.typing import NDArray

from workbench.core.means import Floats

Flags = NDArray[np.bool_]

_TOLERANCE = 1e-4  # on the last Newton step, which leaves an error of about its square
_LONGEST_STEP = 2.0
BLOCK = 100_000  # matrix cells fitted at once, which stay in the processor's cache


def reached(edges: Flags, start: int = 0) -> Flags:
    """Which systems can be reached from one, in each of a stack of graphs."""
    seen = edges[:, start].copy()
    seen[:, start] = True
    while not seen.all():
        wider: Flags = seen | (edges & seen[:, :, None]).any(axis=1)
        if (wider == seen).all():
            break
        seen = wider
    return seen


def has_finite_fit(wins: Floats) -> Flags:
    """Whether each win graph of a stack is strongly connected (Ford 1957)."""
    beat = wins > 0
    return np.asarray((reached(beat) & reached(beat.swapaxes(1, 2))).all(axis=1))


def fit(wins: Floats, start: Floats) -> Floats:
    """Log strengths that sum to zero, by Newton's method, for a stack of matrices with finite fits."""
    games, won = wins + wins.swapaxes(1, 2), wins.sum(axis=2)
    strengths = np.tile(start, (len(wins), 1))
    reach = np.full(len(wins), _LONGEST_STEP)
    last = np.zeros_like(strengths)
    for _ in range(500):
        expected, curvature = expectation(games, strengths)
        slope = won - expected
        # Where the last step went past the top, shorten the steps so that they cannot swing for ever.
        reach[((slope * last).sum(axis=1) < 0) & (np.abs(last).max(axis=1) > reach / 2)] /= 2
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        length = np.abs(step).max(axis=1)
        last = step * (reach / np.maximum(length, reach))[:, None]
        strengths += last
        if length.max() < _TOLERANCE:
            break
    return np.asarray(strengths - strengths.mean(axis=1, keepdims=True))


def unknown_reach(wins: Floats, unknown: Floats, best: Floats) -> tuple[Floats, Floats]:
    """How far each log strength can fall and rise, however the `unknown[i, j]` matches of i and j end.

    A system falls furthest if it loses its own, and the others' go the way that lowers it. The inverse of the
    information says which way that is. Both ends are then fitted anew.
    """
    size = len(best)
    _, information = expectation((wins + wins.T + unknown)[None], best[None])
    pull = np.linalg.inv(information[0])  # [i, j]: what a win of j adds to the strength of i
    ends = np.empty((2, size))
    block = max(1, BLOCK // size**2)
    for start in range(0, size, block):
        systems = np.arange(start, min(start + block, size))
        helps = np.sign((pull[systems, :, None] - pull[systems, None, :]).round(12))
        for end, sign in enumerate((-1, 1)):
            fitted = fit(wins + unknown * (1 + sign * helps) / 2, best)
            ends[end, systems] = fitted[systems - start, systems]
    return np.maximum(best - ends[0], 0), np.maximum(ends[1] - best, 0)


def expectation(games: Floats, strengths: Floats) -> tuple[Floats, Floats]:
    """Each system's expected wins, and the Fisher information with 1 added to each cell to fix the level."""
    power = np.exp(np.clip(strengths, -300, 300))
    chance = power[:, :, None] + power[:, None, :]
    np.divide(power[:, :, None], chance, out=chance)
    cells = games * chance
    expected = cells.sum(axis=2)
    cells *= chance.swapaxes(1, 2)
    diagonal = cells.sum(axis=2)
    np.subtract(1, cells, out=cells)
    np.einsum("bii->bi", cells)[:] += diagonal + 1e-12
    return expected, cells
