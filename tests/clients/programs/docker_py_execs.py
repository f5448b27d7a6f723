"""Runs 500 execs through docker-py, and counts those whose output came back whole."""

import docker
import harness  # noqa: F401

container = docker.from_env().containers.run("example/app:1", detach=True)
whole = sum(container.exec_run(["echo", str(n)]).output == b"%d\n" % n for n in range(500))
container.remove(force=True)
print(whole, "whole")
