"""The speed of explore, against starting the same program bare with the same jobs.

Bare, xargs starts the program over and over against one long-lived `reapcheck serve`, whose own
time is not counted. "Same jobs" is a search at --jobs CORES with the time in timed waits taken out:
its rate is its runs a CPU-second times the cores, and the bare rate is reckoned the same way. The
wall-clock rates stand beside them; there the search has its default jobs and all its waits.

Warm starts are measured on the pinned clients, if REAPCHECK_TEST_CLIENTS names them. The search of
Strix with --cold takes some ten minutes of processor time.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import clients
import suite
from serving import Server

suite.DEADLINE = 3600
CORES = len(os.sched_getaffinity(0))
BARE_RUNS = 300
LIMIT_SAMPLES = 10
TESTCONTAINERS = """
from testcontainers.core.container import DockerContainer
with DockerContainer("alpine").with_command("sleep 60") as box:
    box.exec("echo hi")
"""
# Runs a script, and notes its processor time outside imports. What they made is kept from the
# collector, as it is in a warm run.
OWN_TIME = """
import atexit, gc, runpy, sys, time
bootstrap = sys.modules["_frozen_importlib"]
load, depth, spent = bootstrap._find_and_load, 0, time.process_time()

def timed(*args):
    global depth, spent
    depth, start = depth + 1, time.thread_time()
    try:
        return load(*args)
    finally:
        depth -= 1
        if not depth:
            gc.freeze()
            spent += time.thread_time() - start

def note(path=sys.argv[1]):
    with open(path, "a") as file:
        print(time.process_time() - spent, file=file)

atexit.register(note)
bootstrap._find_and_load = timed
sys.argv = sys.argv[2:]
sys.path[0] = sys.argv[0].rpartition("/")[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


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


def timed_search(*args: object, env: dict[str, str]) -> tuple[Cost, dict[str, Any]]:
    report: dict[str, Any] = {}

    def work() -> int:
        report.update(suite.reapcheck("explore", "--depth", 1, *args, env=env).report)
        return report["search"]["runs"]

    return measure(work), report


def own_time(
    tried: list[Any], options: list[str], python: Path, script: Path, env: dict[str, str]
) -> float:
    """The mean over a spread of the plans, but for those in which a signal ends the program."""
    with tempfile.NamedTemporaryFile("r") as notes:
        for plan in tried[:: -(-len(tried) // LIMIT_SAMPLES)]:
            command = ["--", python, "-c", OWN_TIME, notes.name, script]
            suite.reapcheck("run", *options, "--fault", plan["faults"][0], *command, env=env)
        times = [float(line) for line in notes]
    return sum(times) / len(times)


def compare_starts(
    name: str, options: list[str], python: Path, script: Path, env: dict[str, str]
) -> None:
    warm, report = timed_search(*options, "--", python, script, env=env)
    cold, cold_report = timed_search("--cold", *options, "--", python, script, env=env)
    starts = report["search"]["starts"]
    if not report["search"]["warm"]:
        sys.exit(f"{name} was not searched warm: {starts}")
    cold_run = cold.cpu / cold.runs
    # All that is not a cold run or the warm process's imports is put down to the forked runs.
    warm_run = (warm.cpu - (starts["cold"] + 1) * cold_run) / starts["forked"]
    limit = own_time(report["tried"], options, python, script, env)
    verdicts = {plan["name"]: plan["verdict"] for plan in cold_report["tried"]}
    alike = sum(verdicts.get(plan["name"]) == plan["verdict"] for plan in report["tried"])
    print(f"{name}: {alike} of {len(report['tried'])} plans got the same verdict warm and cold")
    for label, runs, wall, cpu, each in (
        ("warm", warm.runs, warm.wall, warm.cpu, warm_run),
        ("--cold", cold.runs, cold.wall, cold.cpu, cold_run),
        ("the limit", warm.runs, limit * warm.runs / CORES, limit * warm.runs, limit),
    ):
        print(f"  {label:10}{runs:6} runs{wall:8.1f} s wall{cpu:8.1f} s CPU{each:8.3f} s a run")
    print(
        f"  cold to warm: {cold_run / warm_run:.1f} a run, {cold.cpu / warm.cpu:.1f} a search; "
        f"a warm run to the limit: {warm_run / limit:.2f}",
        flush=True,
    )


def measure_warm_starts() -> None:
    strix = suite.ROOT / "tests" / "clients" / "programs" / "strix_session.py"
    with tempfile.TemporaryDirectory() as home:
        env = clients.environment(Path(home))
        script = Path(home, "containers.py")
        script.write_text(TESTCONTAINERS)
        compare_starts("testcontainers", [], clients.PYTHON, script, env)
        compare_starts("Strix 1.8.0", ["--world", "strix"], clients.STRIX_NEW, strix, env)
    print("aims: cold to warm 7 and 10 a run, and 5 a search; at most 1.3 times the limit")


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
    if os.environ.get("REAPCHECK_TEST_CLIENTS"):
        measure_warm_starts()


if __name__ == "__main__":
    main()
