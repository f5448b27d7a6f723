"""A container in a `with` block of testcontainers, with its reaper off."""

import os

import harness  # noqa: F401

os.environ["TESTCONTAINERS_RYUK_DISABLED"] = "true"

from testcontainers.core.container import DockerContainer  # noqa: E402

with DockerContainer("alpine") as container:
    container.exec("true")
