"""Runs reapcheck with the pinned clients on PATH, and with none of the user's settings."""

import tempfile
from collections import Counter
from pathlib import Path

import clients
import suite

PROGRAMS = Path(__file__).resolve().parent / "programs"
# A loaded machine must not turn a verdict into `hang`.
PATIENCE = ("--timeout", "200s")
RUN_AND_REMOVE = 'import docker; docker.from_env().containers.run("alpine", "true", remove=True)'


def reapcheck(command, *args, **variables):
    with tempfile.TemporaryDirectory() as home:
        env = {**clients.environment(Path(home)), **variables}
        return suite.reapcheck(command, *args, env=env, cwd=suite.ROOT)


def run(*program, faults=(), options=()):
    rules = [word for rule in faults for word in ("--fault", rule)]
    return reapcheck("run", "--strict", *PATIENCE, *options, *rules, "--", *program)


def survivors(run):
    """How many of each kind leaked in one run of a report."""
    return Counter(leak["kind"] for leak in run["leaks"])


def calls(run, name):
    return [entry for entry in run["trace"] if entry.get("call") == name]
