pytest_plugins = ["pytest_databases.docker.postgres"]


def test_query(postgres_connection):
    assert postgres_connection.execute("SELECT 1").fetchone() == (1,)
