"""The search index follows the traces, through imports, deletion and copies."""

import random
from uuid import uuid4

import pytest
from sqlalchemy import make_url, select

from tests.support.projects import add_traces, made_up
from workbench import Project
from workbench.core import trigrams
from workbench.core.search import first_hit
from workbench.core.traces import Message, Trace
from workbench.store.data import search_backlog, search_index, traces

TRACES = [
    Trace("curly", "Why not?", "I can’t say “never”, Zoë."),
    Trace("chinese", "我想申请退款。", "好的"),
    Trace("thai", "ขอคืนเงินได้ไหม", None),
    Trace("syntax", 'NEAR("a" OR b*) 100% a_b \\d {x,y}', "' OR 1=1 --"),
    Trace(
        "agent",
        "Book it",
        "Done",
        system="Hidden rules",
        history=(Message("user", "An earlier turn"),),
        tools=(Message("tool_call", 'book({"seat": "14C"})'), Message("tool_error", "Gateway timeout")),
        closing=(Message("user", "Cheers"),),
        context=("A passage",),
        metadata={"verdict": "secret"},
    ),
]
FOUND_BY = {
    "curly": ["CAN'T", '"never"', "zoe", "an’t sa", "Zo"],
    "chinese": ["退款", "款", "申请退款"],
    "thai": ["คืนเงิน"],
    "syntax": ['near("a" or b*)', "%", "a_b", "\\d {x,y}", "' OR 1=1 --"],
    "agent": ["earlier turn", '"seat": "14c"', "timeout", "cheers"],
}
NEVER_FOUND = [
    "hidden rules",
    "passage",
    "secret",
    "退退",
    "款退",
    "it book",
    "a%b",
    "can*",
    "never say",
    "qq",
]


def found(project, search, batch=None):
    return sorted(trace.id for trace in project.list_traces(batch, search=search))


def test_a_search_reads_every_turn_and_takes_its_input_as_text(project):
    add_traces(project, "all", TRACES)
    expected = {search: [id_] for id_, searches in FOUND_BY.items() for search in searches}
    expected |= {search: [] for search in NEVER_FOUND}
    assert {search: found(project, search) for search in expected} == expected


def test_two_letters_are_found_wherever_they_stand(project):
    add_traces(project, "all", [Trace("short", "qx", "ok"), Trace("long", "Aqx, then qxé", 'Say "jz')])
    expected = {"qx": ["long", "short"], "ok": ["short"], "jz": ["long"], '"j': ["long"], "xo": []}
    assert {search: found(project, search) for search in expected} == expected


def test_the_index_finds_what_reading_every_trace_finds(project, monkeypatch):
    """Over several blocks, some of which have lost traces. 😀 and 😁 start with the same UTF-16 code unit."""
    monkeypatch.setattr(search_backlog, "_AT_ONCE", 7)
    monkeypatch.setattr(search_index, "_MOST_POSTINGS", 15)  # so that some single letters are too common
    draw = random.Random(0)

    def text(most):
        return "".join(draw.choices("abÉ ж退\uffff😀😁", k=draw.randint(1, most)))

    kept = [Trace(f"kept-{n}", text(20), text(20)) for n in range(30)]
    add_traces(project, "gone", [Trace(f"gone-{n}", text(20), text(20)) for n in range(10)])
    add_traces(project, "kept", kept)
    project.update_search_index()
    project.delete_batch("gone")
    kept[:5] = [trace._replace(answer=text(20)) for trace in kept[:5]]
    with project.write() as db:
        traces.replace_text(db, kept[:5])
    project.update_search_index()
    with project.read() as db:
        for search in filter(str.strip, (text(5) for _ in range(80))):
            hits = traces.ids_of(db, db.scalars(search_index.hits(db, search)).all())
            assert set(hits.values()) == {trace.id for trace in kept if first_hit(trace, search)}, search


def test_only_new_traces_are_indexed_and_a_stopped_build_goes_on(project, monkeypatch):
    monkeypatch.setattr(search_backlog, "_AT_ONCE", 2)
    add_traces(project, "first", made_up("abcde"))

    def stop_at_four(done, total):
        if (done, total) == (4, 5):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        project.update_search_index(stop_at_four)
    add_traces(project, "second", made_up("ef"))
    assert [project.update_search_index(), project.update_search_index()] == [2, 0]
    assert found(project, "answer to") == list("abcdef")


def test_the_index_follows_a_trace_that_is_read_again(project):
    add_traces(project, "all", TRACES)
    assert found(project, "never") == ["curly"]
    with project.write() as db:
        traces.replace_text(db, [TRACES[0]._replace(answer="Always.")])
    assert (found(project, "never"), found(project, "always")) == ([], ["curly"])


def test_long_traces_are_indexed_a_few_at_a_time(project, monkeypatch):
    add_traces(project, "long", made_up("abc"))
    monkeypatch.setattr(search_index, "_BLOCK_SIZE", 10)
    reports = []
    project.update_search_index(lambda *report: reports.append(report))
    assert (reports, found(project, "answer to")) == ([(0, 3), (1, 3), (2, 3)], list("abc"))


def test_a_batch_that_is_deleted_while_it_is_read_does_not_enter_the_index(project):
    add_traces(project, "private", TRACES)
    with project.read() as db:
        texts, _ = search_index.texts_to_index(db, search_backlog.oldest(db).keys)
    project.delete_batch("private")
    with project.write() as db:
        search_index.save(db, texts)
        assert db.exec_driver_sql("SELECT count(*) FROM search_texts").scalar() == 0


def test_two_searches_at_once_index_each_trace_once(project):
    add_traces(project, "first", made_up("ab"))

    def index_elsewhere(done, total):
        if not done:
            add_traces(project, "second", made_up("c"))
            project.update_search_index()

    project.update_search_index(index_elsewhere)
    with project.read() as db:
        assert db.scalars(select(search_index.texts.c.id).order_by("id")).all() == [1, 2, 3]
    assert found(project, "answer to") == list("abc")


def test_deleting_a_batch_leaves_no_piece_of_its_text_in_the_file(sqlite_project):
    project = sqlite_project
    add_traces(project, "private", [Trace("p", "жщю", "Shared words")])
    add_traces(project, "kept", [Trace("k", "Hello", "Shared words")])
    assert found(project, "shared") == ["k", "p"]
    project.delete_batch("private")
    assert found(project, "shared") == ["k"]
    stored = b"".join(file.read_bytes() for file in project.folder.glob("workbench.db*"))
    assert "жщю".encode() not in stored
    with project.read() as db:
        indexed = db.scalars(select(search_index.postings.c.trigram)).all()
    assert set(indexed) == trigrams.trigrams_of("hello\nshared words\n\n")


def test_a_copy_searches_as_its_source_does(project, postgres_url, tmp_path):
    add_traces(project, "indexed", TRACES[:2])
    project.update_search_index()
    add_traces(project, "not yet", TRACES[2:])
    project.backup(tmp_path / "backup")
    copy = Project(postgres_url if project.folder else tmp_path / "restored")
    copy.restore(tmp_path / "backup")
    assert [found(copy, search) for search in ("can't", "timeout")] == [["curly"], ["agent"]]
    copy.engine.dispose()


def test_a_postgres_user_who_may_only_make_tables_can_search_and_delete(postgres_url):
    import psycopg

    role = f"plain_{uuid4().hex}"
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'test'; GRANT CREATE ON SCHEMA public TO {role}")
        url = make_url(postgres_url).set(username=role, password="test")
        project = Project(url.render_as_string(hide_password=False))
        try:
            add_traces(project, "all", TRACES)
            assert found(project, "退款") == ["chinese"]
            project.delete_batch("all")
        finally:
            project.engine.dispose()
            admin.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")
