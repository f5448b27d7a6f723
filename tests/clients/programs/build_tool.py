"""A tool that builds an image for its caller, and reports a failure. With --fixed it also asks the
engine to remove the steps' containers."""

import io
import sys

import docker

clean_up = {"rm": True, "forcerm": True} if "--fixed" in sys.argv else {}
dockerfile = io.BytesIO(b"FROM busybox\nRUN make\n")
try:
    docker.from_env().images.build(fileobj=dockerfile, tag="tool:latest", **clean_up)
except docker.errors.BuildError as error:
    sys.exit(error.msg)
