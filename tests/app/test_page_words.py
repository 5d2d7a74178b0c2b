import ast
import re
from pathlib import Path

import pytest

import workbench
from workbench.app.widgets.page_words import in_page_words, with_page_phrases

PACKAGE = Path(workbench.__file__).parent
COMMAND_LINE = re.compile(r"(?<![\w-])--[a-z]|\bworkbench [a-z]")
FOR_THE_TERMINAL = ("cli/", "__main__.py", "app/server/", "app/widgets/page_words.py")
MEANT = (
    "start it with `workbench ui --public-url",  # which no page can do
    "\nNext: workbench judge",  # pages show DevProblem.on_page
)
IN_REPORTS = ("reports/", "pairwise/", "scoring/mean", "calibration/")


def sentences(node):
    """Every string but docstrings, with X for what is filled in."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from sentences(child)


def test_no_message_reaches_a_page_with_an_option_or_a_command():
    on_pages = []
    for file in PACKAGE.rglob("*.py"):
        path, source = file.relative_to(PACKAGE).as_posix(), file.read_text(encoding="utf-8")
        if path.startswith(FOR_THE_TERMINAL) or not COMMAND_LINE.search(source):
            continue
        reword = with_page_phrases if path.startswith(IN_REPORTS) else in_page_words
        for text in sentences(ast.parse(source)):
            if " " in text and COMMAND_LINE.search(text) and not any(part in text for part in MEANT):
                on_pages.append(reword(text))
    assert len(on_pages) > 50
    assert [text for text in on_pages if COMMAND_LINE.search(text)] == []


@pytest.mark.parametrize(
    ("message", "on_page"),
    [
        ("Pass --day-first or --month-first.", "Use “Day first” or “Month first”."),
        ("Name the one with --batch NAME.", "Name the one with “Batch name”."),
        ("The judge's '--answer it' isn't a --time.", "The judge's '--answer it' isn't a “Time”."),
    ],
)
def test_options_become_controls_and_quoted_text_stays(message, on_page):
    assert in_page_words(message) == on_page
