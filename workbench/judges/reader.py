"""Tells one release's way of reading replies from another's."""

from functools import cache
from pathlib import Path

from workbench.core.hashing import digest


@cache
def reader_fingerprint() -> str:
    """A hash of the code that reads replies, so that no change to it can go unnoticed."""
    here = Path(__file__).parent
    files = sorted([*here.glob("parsing/*.py"), *here.glob("kinds/model*.py"), here / "thresholds.py"])
    files += [here.parent / "scoring" / name for name in ("geval.py", "scale.py")]
    return digest([file.read_text(encoding="utf-8") for file in files], size=8)
