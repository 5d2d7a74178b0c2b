from tests.support.projects import add_traces, made_up


def traces_known_to_the_planner(project):
    with project.read() as db:
        return db.exec_driver_sql("SELECT reltuples FROM pg_class WHERE relname = 'traces'").scalar()


def test_postgres_learns_of_a_large_write_as_it_ends_and_not_of_a_small_one(postgres_project):
    add_traces(postgres_project, "few", made_up(["first"]))
    assert traces_known_to_the_planner(postgres_project) < 1
    add_traces(postgres_project, "many", made_up(map(str, range(600))))
    assert traces_known_to_the_planner(postgres_project) == 601
    postgres_project.engine.dispose()
