"""The speed of explore, against starting the same program bare with the same jobs.

Bare, xargs starts the program over and over against one long-lived `reapcheck serve`, whose own
time is not counted. "Same jobs" is a search at --jobs CORES with the time in timed waits taken out:
its rate is its runs a CPU-second times the cores, and the bare rate is reckoned the same way. The
wall-clock rates stand beside them; there the search has its default jobs and all its waits.
"""

import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import Callable

import suite
from serving import Server

suite.DEADLINE = 1000
CORES = len(os.sched_getaffinity(0))
BARE_RUNS = 300


@dataclass
class Cost:
    runs: int
    cpu: float
    wall: float

    @property
    def rate(self) -> float:
        return CORES * self.runs / self.cpu


def measure(work: Callable[[], int]) -> Cost:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.monotonic()
    runs = work()
    wall = time.monotonic() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(runs, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall)


def search(program: list[str]) -> int:
    found = suite.reapcheck("explore", *(["--", *program] if program else []))
    if found.status != 0:
        sys.exit(found.text)
    return found.report["search"]["runs"]


def start_bare(program: list[str], socket: str) -> int:
    subprocess.run(
        ["xargs", "-P", str(CORES), "-I", "%", *program],
        input=b"run\n" * BARE_RUNS,
        stdout=subprocess.DEVNULL,
        env={**os.environ, "DOCKER_HOST": f"unix://{socket}"},
        check=True,
    )
    return BARE_RUNS


def bare_cost(program: list[str]) -> Cost:
    with Server() as server:
        return measure(lambda: start_bare(program, str(server.path)))


def main() -> None:
    driver = [str(suite.REAPCHECK.with_name("reapcheck-driver"))]
    python = [sys.executable, str(suite.ROOT / "tests" / "leaky" / "careful.py")]
    c_program = [str(suite.TEST_BIN / "leaky-careful")]
    print(f"explore, default search, {CORES} cores; runs a second")
    print(
        f"{'':12}{'runs':>6}{'wall s':>8}{'CPU s':>7} | waits aside:   bare  ratio | wall:   bare"
    )
    for name, searched, program in (
        ("sandman", [], driver),
        ("careful.py", python, python),
        ("careful.c", c_program, c_program),
    ):
        bare = bare_cost(program)
        ours = measure(lambda searched=searched: search(searched))
        print(
            f"{name:12}{ours.runs:6}{ours.wall:8.1f}{ours.cpu:7.1f} |"
            f"{ours.rate:13.0f}{bare.rate:7.0f}{ours.rate / bare.rate:7.2f} |"
            f"{ours.runs / ours.wall:6.0f}{bare.runs / bare.wall:7.0f}",
            flush=True,
        )
    print("aims: a ratio of at least 0.5; sandman's wall time under 60 s on two cores")


if __name__ == "__main__":
    main()
