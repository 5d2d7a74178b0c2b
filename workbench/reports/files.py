"""A report as the text of a file, in the format that the file's name asks for."""

import json
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.plain import jsonable
from workbench.reports.document import Document
from workbench.reports.html import as_html
from workbench.reports.markdown import as_markdown


def file_text(name: str | PurePath, data: Any, to_document: Callable[[Any], Document]) -> str:
    match PurePath(name).suffix.lower():
        case ".html" | ".htm":
            return as_html(to_document(data))
        case ".md":
            return as_markdown(to_document(data))
        case ".json":
            return json.dumps(jsonable(data), indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    raise WorkbenchError(f"Cannot tell the format of {str(name)!r}. End its name in .html, .md or .json.")
