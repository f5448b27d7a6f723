"""A container of the image named, in a `with` block of testcontainers, with its reaper off."""

import os
import sys

import harness  # noqa: F401

os.environ["TESTCONTAINERS_RYUK_DISABLED"] = "true"

from testcontainers.core.container import DockerContainer  # noqa: E402

with DockerContainer(sys.argv[1], tty=True) as container:
    container.exec("true")
