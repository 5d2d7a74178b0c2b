"""Reports as HTML, with no script and nothing to fetch."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from workbench.core.plain import with_interval
from workbench.reports.document import Document, Section, axis_range

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"kind": lambda block: type(block).__name__, "formatted": format}
_TEMPLATES.globals |= {"axis_range": axis_range, "with_interval": with_interval}


def as_html(document: Document) -> str:
    """Make one printable page."""
    return _TEMPLATES.get_template("document.html").render(document=document, sections=document.sections)


def as_notebook_html(sections: Sequence[Section]) -> str:
    """Make a fragment whose styles leave the rest of the notebook alone."""
    return _TEMPLATES.get_template("notebook.html").render(sections=sections)
