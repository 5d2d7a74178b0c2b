"""Lists and dicts as pandas writes them in a CSV file."""

import pytest

from workbench.formats.tables.json_values import parse_if_literal


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("""["it's one", 'two']""", ["it's one", "two"]),
        ("['Paris' 'City of Paris']", ["Paris", "City of Paris"]),
        ("['a\\n' \n \"b' 'c\"]", ["a\n", "b' 'c"]),
        (
            "[{'a': nan}\n {'a': array(['nan', 'array'],\n dtype=object)}]",
            [{"a": None}, {"a": ["nan", "array"]}],
        ),
        ("{'question': 'Q', 'history': None, 'new': True}", {"question": "Q", "history": None, "new": True}),
        (" ['a'] ", ["a"]),
        ("[('user', 'Q')]", [["user", "Q"]]),
    ],
)
def test_a_printed_value_is_parsed(cell, value):
    assert parse_if_literal(cell) == value


@pytest.mark.parametrize(
    "cell",
    ["['Tis the season] he sang", "[1] A note", "{'a', 'b'}", "['a'] + ['b']", "['\\ud800']", "['a', f()]"],
)
def test_any_other_text_stays_text(cell):
    assert parse_if_literal(cell) == cell
