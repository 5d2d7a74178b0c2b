"""Runs the benchmarks named, or all of them, each in a process of its own."""

import subprocess
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    failed = []
    for name in sys.argv[1:] or [file.stem for file in files if "__main__" in file.read_text()]:
        print(f"\n== {name}", flush=True)
        start = time.perf_counter()
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            failed.append(name)
        print(f"({time.perf_counter() - start:.0f} s)", flush=True)
    sys.exit(f"These failed or missed a target: {', '.join(failed)}" if failed else 0)
