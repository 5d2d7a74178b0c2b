"""Bulk writes, which take another way on each database."""

import math

import pytest
from sqlalchemy import BigInteger, Boolean, Column, Double, LargeBinary, MetaData, Table, Text, select

from workbench.core.verdicts import Cause
from workbench.store.db.sql import insert_rows, replace_rows

things = Table(
    "things",
    MetaData(),
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("text", Text),
    Column("number", Double),
    Column("flag", Boolean),
    Column("packed", LargeBinary),
)


@pytest.fixture
def db(project):
    project.create()
    with project.write() as db:
        things.create(db)
        yield db


def stored(db):
    return [tuple(row) for row in db.execute(select(things).order_by(things.c.key))]


def test_rows_come_back_as_they_were_given(db):
    empty = [(-(2**63), None, None, None, None)]
    mixed = [
        (1, 'NULL, {"a"} \\ %s 🙂', 1, True, b"\0\xff"),
        (2, Cause.ERROR, 0.1, False, b""),
        (3, None, None, None, None),
        (2**63 - 1, "", -math.inf, True, b"x"),
    ]
    insert_rows(db, things, empty)
    insert_rows(db, things, mixed)
    assert stored(db) == empty + mixed


def test_of_rows_with_one_key_an_insert_keeps_the_first_and_a_replacement_the_last(db):
    first, second, third = ((1, text, None, None, None) for text in "abc")
    insert_rows(db, things, [first, second])
    insert_rows(db, things, [third])
    assert stored(db) == [first]
    replace_rows(db, things, [third, second])
    assert stored(db) == [second]
    replace_rows(db, things, [third])
    assert stored(db) == [third]
