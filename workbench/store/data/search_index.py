"""The search index: each conversation as folded text, and the runs of three characters in that text.

The database keeps the runs in step with the table: SQLite in an FTS5 table, Postgres in a GIN index. They
narrow a search to a few candidates, whose text then decides.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from sqlalchemy import Column, Integer, Select, Table, Text, column, delete, false, func, select, table

from workbench.core.hashing import trace_key
from workbench.core.search import folded
from workbench.store.data.traces import TRACE_COLUMNS, first_page, traces
from workbench.store.db.sql import TRIGRAMS, Db, metadata, placeholders, trace_column

texts = Table(
    "search_texts",
    metadata,
    Column("id", Integer, primary_key=True),  # rising ids make a far smaller index than random keys
    trace_column(unique=True),
    Column("text", Text, nullable=False),
)
_fts = table(TRIGRAMS, column("rowid"), column(TRIGRAMS))
_vocabulary = table(f"{TRIGRAMS}_vocabulary", column("term"))
# Chinese, Japanese, Korean and emoji, where one or two characters are a word.
_WORD_CHARACTERS = re.compile("[\u2600-\u27bf\u2e80-\u9fff\uac00-\ud7af\U0001f000-\U0003ffff]+")


def texts_to_index(db: Db, keys: Collection[int]) -> tuple[dict[int, str], list[int]]:
    """Fold as many of these traces as it is safe to hold. Return their texts by key, and the keys left over.

    Each message ends its line, so that no phrase runs into the next, and every two letters start a run.
    """
    query = select(*TRACE_COLUMNS).where(traces.c.key.in_(keys)).order_by(traces.c.key)
    by_key = {
        trace_key(trace.id): "".join(f"{_as_indexed(message.text)}\n" for message in trace.messages)
        for trace in first_page(db, query, len(keys))
    }
    if not by_key:
        return {}, []
    last = max(by_key)
    return by_key, [key for key in keys if key > last]


def save(db: Db, by_key: Mapping[int, str]) -> None:
    """Replace what the index holds of these traces, less any that were deleted since they were read."""
    db.execute(delete(texts).where(texts.c.trace_key.in_(by_key)))
    kept = select(traces.c.key).where(traces.c.key.in_(by_key)).order_by(traces.c.key)
    rows = [(key, by_key[key]) for key in db.scalars(kept)]
    if rows:
        # One statement, since FTS5 writes to the file after each.
        values = ", ".join([f"({placeholders(db, 2)})"] * len(rows))
        db.exec_driver_sql(f"INSERT INTO {texts.name} (trace_key, text) VALUES {values}", tuple(chain(*rows)))


def hits(db: Db, search: str) -> Select[int]:
    """Select the keys of the indexed traces that say this text, in no order."""
    wanted = _as_indexed(search)
    position = func.instr if db.dialect.name == "sqlite" else func.strpos
    query = select(texts.c.trace_key).where(position(texts.c.text, wanted) > 0)
    trigrams = {wanted[start : start + 3] for start in range(len(wanted) - 2)}
    if db.dialect.name == "sqlite" and len(wanted) == 2:
        starting = select(_vocabulary).where(_vocabulary.c.term.between(wanted, f"{wanted}\U0010ffff"))
        return _matching(query, "OR", db.scalars(starting))
    if not trigrams:
        return query
    if db.dialect.name == "sqlite":
        return _matching(query, "AND", trigrams)
    return query.where(func.trigrams(texts.c.text).op("@>", is_comparison=True)(func.trigrams(wanted)))


def purge(db: Db) -> None:
    """Rewrite the index, which otherwise keeps pieces of deleted text."""
    if db.dialect.name == "sqlite":
        db.exec_driver_sql(f"INSERT INTO {TRIGRAMS} ({TRIGRAMS}) VALUES ('optimize')")
    else:
        db.exec_driver_sql(f"REINDEX INDEX {TRIGRAMS}")


def _matching(query: Select[int], operator: str, trigrams: Iterable[str]) -> Select[int]:
    expression = f" {operator} ".join('"' + trigram.replace('"', '""') + '"' for trigram in sorted(trigrams))
    if not expression:
        return query.where(false())
    return query.join(_fts, _fts.c.rowid == texts.c.id).where(_fts.c[TRIGRAMS].match(expression))


def _as_indexed(text: str) -> str:
    """Fold the text. A character that can be a word is written three times, so that the index finds it."""
    return _WORD_CHARACTERS.sub(lambda run: "".join(character * 3 for character in run[0]), folded(text))
