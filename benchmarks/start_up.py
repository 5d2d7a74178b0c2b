"""`workbench --help` beside `python -c "import streamlit"`."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

COMMANDS = {
    "workbench --help": [Path(sys.executable).with_name("workbench"), "--help"],
    "import streamlit": [sys.executable, "-c", "import streamlit"],
}


def seconds(words):
    start = time.perf_counter()
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


if __name__ == "__main__":
    rounds = [[seconds(words) for words in COMMANDS.values()] for _ in range(15)]
    ours, theirs = (median(times) for times in zip(*rounds, strict=True))
    print(
        f"workbench --help {ours:.3f} s, import streamlit {theirs:.3f} s: {ours / theirs:.2f}x (0.5 at most)"
    )
