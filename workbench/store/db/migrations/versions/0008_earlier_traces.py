"""Which traces an earlier release read, and the answers of those that end with the user's "thanks"."""

from collections.abc import Iterator
from typing import Any

import orjson
import sqlalchemy as sa
from alembic import op

from workbench.core.closing_turns import awaits_reply
from workbench.core.hashing import text_key

revision = "0008"
down_revision = "0007"

_PAGE = 500
_traces = sa.table(
    "traces",
    sa.column("key", sa.BigInteger),
    *map(sa.column, ("id", "content_hash", "question", "answer", "details")),
)


def upgrade() -> None:
    earlier = op.create_table(
        "earlier_traces",
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("first_text", sa.BigInteger(), nullable=True),
        sa.Column("second_text", sa.BigInteger(), nullable=True),
        sa.Column("hash_before", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("trace_key", name=op.f("pk_earlier_traces")),
    )
    db = op.get_bind()
    # A comparison has settled its pairs on the answers as they are.
    compared = set(db.scalars(sa.text("SELECT trace_key FROM comparison_outputs")))
    for page in _pages(db):
        rows, answered = [], []
        for row in page:
            trace = {"question": row.question, "answer": row.answer, "details": row.details}
            if row.answer is None and row.key not in compared:
                trace = _with_its_answer(row.question, orjson.loads(row.details)) or trace
            if trace["answer"] != row.answer:
                db.execute(sa.update(_traces).where(_traces.c.key == row.key).values(trace))
                answered.append(row.key)
            first, second = _text_keys(**trace) if row.id.startswith(row.content_hash) else (None, None)
            rows.append({"trace_key": row.key, "first_text": first, "second_text": second})
        db.execute(earlier.insert(), rows)
        if answered:
            _forget_no_answer(db, answered)
    op.create_index(op.f("ix_earlier_traces_first_text"), "earlier_traces", ["first_text"])


def _pages(db: sa.Connection) -> Iterator[Any]:
    query = sa.select(_traces).order_by(_traces.c.key).limit(_PAGE)
    page = db.execute(query).all()
    while page:
        yield page
        page = db.execute(query.where(_traces.c.key > page[-1].key)).all()


def _text_keys(question: str, answer: str | None, details: str) -> tuple[int, int]:
    shorter, longer = sorted((question, answer or ""), key=len)
    asked_before = (text for role, text in orjson.loads(details).get("history", ()) if role == "user")
    return text_key(longer), text_key(max([shorter, *asked_before], key=len))


def _with_its_answer(question: str, details: dict[str, Any]) -> dict[str, Any] | None:
    """Split the conversation again, around the assistant's last text. The content hash stays as it is."""
    messages = [*details.get("history", ()), ["user", question], *details.get("tools", ())]
    answer_at = max((at for at, (role, _) in enumerate(messages) if role != "user"), default=0)
    asked = [at for at, (role, text) in enumerate(messages[:answer_at]) if role == "user" and text.strip()]
    if not asked or messages[answer_at][0] != "assistant" or answer_at == len(messages) - 1:
        return None
    if awaits_reply(messages[-1][1]):
        return None
    details |= {
        "history": messages[: asked[-1]],
        "tools": messages[asked[-1] + 1 : answer_at],
        "closing": messages[answer_at + 1 :],
    }
    order = (
        "references",
        "system",
        "history",
        "tools",
        "context",
        "group",
        "model",
        "time",
        "metadata",
        "closing",
    )
    return {
        "question": messages[asked[-1]][1],
        "answer": messages[answer_at][1],
        "details": orjson.dumps({name: details[name] for name in order if details.get(name)}).decode(),
    }


def _forget_no_answer(db: sa.Connection, keys: list[int]) -> None:
    """The next run judges these traces, so a validation that counted them as unjudged no longer holds."""
    among = f"trace_key IN ({', '.join(map(str, keys))})"
    unjudged = f"result = 'no_answer' AND outcomes.{among}"
    validations = sa.table("validations", sa.column("id"), sa.column("result", sa.JSON))
    stale = sa.text(
        f"""id IN (
            SELECT validation_id FROM validated_traces JOIN outcomes USING (trace_key)
            WHERE outcomes.version_id = validations.version_id AND outcomes.{unjudged}
        )"""
    )
    for id_, result in db.execute(sa.select(validations).where(stale)).all():
        changed = result | {"traces_changed": True}
        db.execute(sa.update(validations).where(validations.c.id == id_).values(result=changed))
    db.exec_driver_sql(
        f"""UPDATE tallies SET n = n - (
            SELECT COUNT(*) FROM outcomes JOIN members USING (trace_key)
            WHERE {unjudged} AND outcomes.version_id = tallies.version_id
            AND members.batch_id = tallies.batch_id AND outcomes.model = tallies.model
        ) WHERE result = 'no_answer'"""
    )
    db.exec_driver_sql(f"DELETE FROM outcomes WHERE {unjudged}")
    db.exec_driver_sql(
        f"""UPDATE score_sums SET n = n - (
            SELECT COUNT(*) FROM scores WHERE cause = 'no_answer' AND {among}
            AND scores.scorer_id = score_sums.scorer_id AND scores.batch_id = score_sums.batch_id
        ) WHERE cause = 'no_answer'"""
    )
    db.exec_driver_sql(f"DELETE FROM scores WHERE cause = 'no_answer' AND {among}")
