"""Users' files, and our own."""

import os
from pathlib import Path

File = str | os.PathLike[str]

# The wheel carries these files inside the package, and a checkout keeps them at its top.
_PACKAGE = Path(__file__).parents[1]
BUNDLED = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent
