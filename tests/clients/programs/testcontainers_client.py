"""A container's life, with a network, through testcontainers with its reaper off."""

import os

from harness import CLEANS_UP, stay_inside_the_run

stay_inside_the_run()
# When it runs in a container itself, testcontainers would otherwise dial the default gateway.
os.environ.update(
    TESTCONTAINERS_RYUK_DISABLED="true",
    TESTCONTAINERS_CONNECTION_MODE="docker_host",
    TESTCONTAINERS_HOST_OVERRIDE="127.0.0.1",
)

from testcontainers.core.container import DockerContainer  # noqa: E402
from testcontainers.core.network import Network  # noqa: E402
from testcontainers.core.wait_strategies import (  # noqa: E402
    CompositeWaitStrategy,
    LogMessageWaitStrategy,
    PortWaitStrategy,
)

network = Network().create()
container = (
    DockerContainer("example/app:1", command=["sh", "-c", "echo up; sleep 600"])
    .with_network(network)
    .with_exposed_ports(80)
    .waiting_for(CompositeWaitStrategy(LogMessageWaitStrategy("up"), PortWaitStrategy(80)))
    .start()
)
assert container.exec(["echo", "inside"]) == (0, b"inside\n")

if CLEANS_UP:
    container.stop()
    network.remove()
