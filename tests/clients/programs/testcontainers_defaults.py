"""testcontainers with no setting changed, so with its reaper: `NAME [--no-clean-up]`."""

import sys

from harness import CLEANS_UP, stay_inside_the_run

stay_inside_the_run()

from testcontainers.community.postgres import PostgresContainer  # noqa: E402
from testcontainers.community.redis import RedisContainer  # noqa: E402
from testcontainers.core.container import DockerContainer  # noqa: E402

container = {
    "plain": lambda: DockerContainer("debian", command="tail -f /dev/null"),
    "redis": lambda: RedisContainer("redis:7", password="secret"),
    "postgres": lambda: PostgresContainer("postgres:17"),
}[sys.argv[1]]().start()
assert container.exec(["echo", "inside"]) == (0, b"inside\n")
container.stop(delete_volume=CLEANS_UP)
