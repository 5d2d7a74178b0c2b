"""A first look at a column of failure categories. No row can be read before all have been seen."""

from collections.abc import Sequence

from workbench.formats.labels.categories import Categories
from workbench.formats.tables.nested_lists import values_in
from workbench.formats.traces.files import Files
from workbench.workflows.data.intake.options import Options


def survey_categories(files: Files, options: Options, modes: Sequence[str]) -> Categories:
    categories, name = Categories(modes, options.category), options.categories or ""
    for reader in options.first_look(files):
        table = reader.table
        column = table.find(name) or name
        if not table.find(name) and not any(values_in(row.cells, name) for row in table.head):
            raise table.no_such_column(name)
        categories.survey(values_in(row, column) for _, row in table.rows)
    return categories
