"""The search index: each conversation as folded text, and for each trigram the texts that have it.

Trigrams narrow a search to a few candidates, whose text then decides. Texts that are indexed together form
a block, with one row for each trigram in it. An entry for each text and trigram, as in FTS5 or a GIN index,
takes many times as long to write.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

import orjson
from sqlalchemy import (
    ARRAY,
    BigInteger,
    Column,
    Integer,
    LargeBinary,
    Select,
    Table,
    Text,
    delete,
    func,
    literal,
    select,
)

from workbench.core import trigrams
from workbench.core.search import folded
from workbench.store.data.traces import stream, traces
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, trace_column

texts = Table(
    "search_texts",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),  # its block, plus its position there
    Column("block", Integer, nullable=False, index=True),
    trace_column(unique=True),
    Column("text", Text, nullable=False),
)
postings = Table(
    "search_postings",
    metadata,
    Column("trigram", BigInteger, primary_key=True, autoincrement=False),
    Column("block", Integer, primary_key=True, autoincrement=False),
    Column("positions", LargeBinary, nullable=False),
)
_BLOCK_SIZE = 4 << 20  # characters; indexing a block takes about 25 bytes of memory for each
_BLOCKS_AT_ONCE, _CANDIDATES_AT_ONCE = 10, 1000
_MOST_POSTINGS = 2000  # a common Chinese character starts more, and a block's texts are then quicker to read


def texts_to_index(db: Db, keys: Collection[int]) -> tuple[dict[int, str], list[int]]:
    """Fold as many of these traces as fill a block. Return their texts by key, and the keys left over.

    Each message has its own line, so that no phrase runs into the next.
    """
    by_key, size = {}, 0
    for key, trace in stream(db, set(keys)):
        by_key[key] = "\n".join(folded(message.text) for message in trace.messages)
        size += len(by_key[key])
        if size > _BLOCK_SIZE:
            return by_key, [other for other in keys if other > key]
    return by_key, []


def save(db: Db, by_key: Mapping[int, str]) -> None:
    """Index these traces anew, as one block, less any that were deleted since they were read."""
    forget(db, by_key)
    kept = db.scalars(select(traces.c.key).where(traces.c.key.in_(by_key)).order_by(traces.c.key)).all()
    block = (db.scalar(select(func.max(texts.c.id))) or 0) + 1
    insert_rows(db, texts, [(id_, block, key, by_key[key]) for id_, key in enumerate(kept, block)])
    _add_postings(db, block, {position: by_key[key] for position, key in enumerate(kept)})


def forget(db: Db, keys: Collection[int] | Select[int]) -> None:
    """Take traces out. Their blocks are indexed again, so that no piece of their text stays."""
    doomed = texts.c.trace_key.in_(keys)
    blocks = db.scalars(select(texts.c.block).where(doomed).distinct()).all()
    db.execute(delete(texts).where(doomed))
    for some in chunks(blocks):
        db.execute(delete(postings).where(postings.c.block.in_(some)))
    for block in blocks:
        others = select(texts.c.id - block, texts.c.text).where(texts.c.block == block)
        _add_postings(db, block, dict(db.execute(others).all()))


def hits(db: Db, search: str) -> Select[int]:
    """Select the keys of the indexed traces that say this text, in no order."""
    wanted = folded(search)
    return _saying(db, wanted, list(_candidates(db, wanted)))


def hits_as_needed(db: Db, search: str) -> Iterator[Sequence[int]]:
    """Yield the same keys in lists, for a caller that may want only the first few."""
    wanted = folded(search)
    for ids in chunks(_candidates(db, wanted), _CANDIDATES_AT_ONCE):
        yield db.scalars(_saying(db, wanted, ids)).all()


def _add_postings(db: Db, block: int, by_position: Mapping[int, str]) -> None:
    for chunk in chunks(trigrams.postings(by_position)):
        insert_rows(db, postings, [(trigram, block, positions) for trigram, positions in chunk])


def _candidates(db: Db, wanted: str) -> Iterator[int]:
    """Yield the ids of the texts that may say this: with all its trigrams, or one that starts with it."""
    needed = trigrams.trigrams_of(wanted)
    if needed:
        count, is_wanted = len(needed), postings.c.trigram.in_(needed)
    else:
        count, is_wanted = 1, postings.c.trigram.between(*trigrams.starting_with(wanted))
    blocks = select(postings.c.block).where(is_wanted).order_by(postings.c.block)
    with_enough = blocks.add_columns(func.count()).group_by(postings.c.block).having(func.count() >= count)
    narrow = []
    for block, found in db.execute(with_enough).all():
        if found > _MOST_POSTINGS:
            yield from db.scalars(select(texts.c.id).where(texts.c.block == block)).all()
        else:
            narrow.append(block)
    for some in chunks(narrow, _BLOCKS_AT_ONCE):
        rows = db.execute(blocks.add_columns(postings.c.positions).where(postings.c.block.in_(some))).all()
        for block, of_block in groupby(rows, lambda row: row.block):
            for position in trigrams.in_at_least(count, (row.positions for row in of_block)):
                yield block + position


def _saying(db: Db, wanted: str, ids: list[int]) -> Select[int]:
    """The ids are sent as one value, since there may be a million."""
    if db.dialect.name == "sqlite":
        listed = select(func.json_each(orjson.dumps(ids).decode()).table_valued("value"))
        position = func.instr
    else:
        listed = select(func.unnest(literal(ids, ARRAY(Integer))))
        position = func.strpos
    return select(texts.c.trace_key).where(texts.c.id.in_(listed), position(texts.c.text, wanted) > 0)
