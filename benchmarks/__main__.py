"""Runs the benchmarks named, or all of them, each in a process of its own."""

import subprocess
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).parent
    names = [file.stem for file in here.glob("[a-z]*.py") if "__main__" in file.read_text()]
    names += [file.parent.name for file in here.glob("*/__main__.py")]
    failed = []
    for name in sys.argv[1:] or sorted(names):
        print(f"\n== {name}", flush=True)
        start = time.perf_counter()
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            failed.append(name)
        print(f"({time.perf_counter() - start:.0f} s)", flush=True)
    sys.exit(f"These failed or missed a target: {', '.join(failed)}" if failed else 0)
