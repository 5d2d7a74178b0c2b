"""Whether the headline holds its truth, and a gate that the truth fails stays red, in each world.

`python -m benchmarks.teams [RUNS] [WORLD ...]`
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.teams.scoring import play, score
from benchmarks.teams.worlds import WORLDS

if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    missed, every_run = [], []
    print("| World | Headline | Misses | False gates | Mean width |\n|---|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for name in sys.argv[2:] or WORLDS:
            played = list(pool.map(partial(play, name), range(runs)))
            every_run += played
            result = score(name, played)
            print(result.row(), flush=True)
            if not result.meets_targets:
                missed.append(name)
    print(score("all", every_run).row())
    sys.exit(f"Missed a target: {', '.join(missed)}" if missed else 0)
