"""Names the app's controls where a message names options and commands of the command line.

A workflow writes one message for all its callers. A test finds any message that needs an entry here.
"""

import re

# Commands, and options of other pages than Data.
_PHRASES = {
    "judge them again (--retry)": "judge them again with Retry on the Compare tab",
    "score them again (--retry)": "score them again with Retry",
    "rank with another --baseline": "give win rates against another system, under Options",
    "(--winners)": "in the box for the file's codes",
    "(NAME=FILE)": "in the box for its name",
    "id column (--id)": "id column under “Column of ids”",
    "as with --where": "as with “Only the rows with”",
    "as with --ratings-where": "as with “Only the rows with”",
    "(--value)": "(“Column of scores”)",
    "(--probabilities 'p_{}')": "(“Columns of probabilities”, such as p_{})",
    "(--rating-scale)": "(“The experts' scale”)",
    "(--key-env)": "under “Key variable”",
    " (--allow-self-judging)": "",
    " (--by-row-order)": "",
    " (--same-meaning)": "",
    " (--new-meaning)": "",
    ": see `workbench import --judge`": " on the Data page",
    "with `workbench mode add`": "on the Failure modes page",
    "with `workbench compare`": "on the Compare page",
    ", or with `workbench withdraw`": "",
    "with `workbench withdraw`": "under Backup and privacy",
}
COLUMN_CONTROLS = {
    "question": "Question",
    "answer": "Answer",
    "messages": "Whole chat",
    "id": "Id",
    "reference": "Reference answer",
    "context": "Retrieved passages",
    "system": "System prompt",
    "history": "Earlier turns",
    "group": "Group (kept together in a split)",
    "model": "Model",
    "time": "Time",
}
IMPORT_CONTROLS = COLUMN_CONTROLS | {
    "label": "Column of people's labels",
    "step": "Column of the first wrong step",
    "categories": "Column of failure categories",
    "category": "What each category means",
    "empty": "An empty list of categories means",
    "keep": "Also keep these columns",
    "id-prefix": "Put before each id",
    "labeller": "Who labelled",
    "labeller-column": "Who labelled",
    "relabel": "These replace that person's earlier labels",
    "hunted": "These traces were picked for their content or for a judge's verdict, not at random",
    "mode": "Failure mode",
    "batch": "Batch name",
    "verdict": "Column of a judge's verdicts",
    "judge": "The judge's name",
    "pass-value": "The value that passes",
    "fail-value": "The values that fail",
    "pass-from": "The lowest that passes",
    "label-pass-from": "The lowest that passes",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "where": "Only rows whose column",
    "day-first": "Day first",
    "month-first": "Month first",
    "skip-bad-rows": "Skip bad rows",
    "score": "Column of a judge's verdicts",
    "critique": "Column of its critiques",
}
_QUOTED_OR_OPTION = re.compile(
    r"""
      (?<!\w)'[^']*'(?!\w)  # users' text
    | (?:\b(?P<verb>[Pp]ass)\ )? --(?P<option>[a-z-]+[a-z])
      (?:\ (?:NAME=MODE|NAME|FILE|TEXT|\S+=VALUE|COLUMN))?
    """,
    re.VERBOSE,
)
_VERBS = {"Pass": "Use ", "pass": "use ", None: ""}


def with_page_phrases(text: str) -> str:
    """Reword a report. It may hold users' text without quotes, so only whole phrases are safe to replace."""
    for phrase, on_page in _PHRASES.items():
        text = text.replace(phrase, on_page)
    return text


def in_page_words(message: str) -> str:
    """Reword an error or a warning."""

    def control(match: re.Match[str]) -> str:
        if match["option"] not in IMPORT_CONTROLS:
            return match[0]
        return f"{_VERBS[match['verb']]}“{IMPORT_CONTROLS[match['option']]}”"

    return _QUOTED_OR_OPTION.sub(control, with_page_phrases(message))
