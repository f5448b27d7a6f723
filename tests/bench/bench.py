"""Measures the fake engine and the cost of a run. docs/figures.md gives the method."""

from __future__ import annotations

import argparse
import os
import resource
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import engine
import suite

GO_PATH = Path("/usr/share/gocode")
IMAGE = "busybox"
OURS, CANNED, GO = "reapcheck serve", "canned reply", "go-dockerclient's fake"


@dataclass
class Sizes:
    rounds: int = 9
    cycles: int = 2000
    runs: int = 300
    containers: int = 10_000
    connections: int = 1000
    calls: int = 1_000_000


@dataclass
class Server:
    socket: Path
    pid: int

    def load(self, count: int, what: str = "cycle", image: str = IMAGE) -> float:
        """The seconds that each of `count` life cycles took."""
        argv = [suite.TEST_BIN / "bench-load", self.socket, image, what, str(count)]
        return float(subprocess.check_output(argv)) / count

    def processor_seconds(self) -> float:
        tasks = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    def resident_mib(self) -> float:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * resource.getpagesize() / 2**20


@contextmanager
def serving(*argv: str | Path) -> Iterator[Server]:
    """Starts a server that takes its socket's path last, and prints a line when it is ready."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "socket")
        with subprocess.Popen([*argv, path], stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout and process.stdout.readline(), f"{argv[0]} did not start"
                yield Server(path, process.pid)
            finally:
                process.kill()


def ours() -> AbstractContextManager[Server]:
    return serving(suite.REAPCHECK, "serve", "--socket")


def build_go_fake() -> Path | None:
    if not shutil.which("go") or not (GO_PATH / "src/github.com/fsouza/go-dockerclient").exists():
        return None
    program = suite.TEST_BIN / "bench-go-dockerclient"
    source = Path(__file__).with_name("go-dockerclient.go")
    variables = {**os.environ, "GO111MODULE": "off", "GOPATH": str(GO_PATH)}
    subprocess.run(["go", "build", "-o", program, source], env=variables, check=True)
    return program


def alternate(servers: dict[str, Server], sizes: Sizes) -> dict[str, tuple[float, float]]:
    """For each server, the median seconds of a life cycle, by the clock and by its processor."""
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in servers}
    for _ in range(sizes.rounds):
        for name, server in servers.items():
            before = server.processor_seconds()
            seconds = server.load(sizes.cycles)
            samples[name].append((seconds, (server.processor_seconds() - before) / sizes.cycles))
    return {
        name: (median(pair[0] for pair in pairs), median(pair[1] for pair in pairs))
        for name, pairs in samples.items()
    }


def show(what: str, figure: str, aim: str = "", met: bool = True) -> None:
    verdict = f"  (aim: {aim}; {'met' if met else 'MISSED'})" if aim else ""
    print(f"  {what:<42} {figure}{verdict}", flush=True)


def race(sizes: Sizes, go_fake: Path | None) -> None:
    with ExitStack() as stack:
        servers = {OURS: stack.enter_context(ours())}
        servers[CANNED] = stack.enter_context(serving(suite.TEST_BIN / "bench-canned"))
        if go_fake:
            servers[GO] = stack.enter_context(serving(go_fake))
            engine.Engine(str(servers[GO].socket)).must("POST", f"/images/create?fromImage={IMAGE}")
        times = alternate(servers, sizes)
    for name, (seconds, processor) in times.items():
        show(name, f"{1 / seconds:,.0f}, with {processor * 1e6:.0f} µs of server processor each")
    for other, least in ((CANNED, 0.6), (GO, 1.6)):
        if other in times:
            ratio = times[other][0] / times[OURS][0]
            show(f"ours / {other}", f"{ratio:.2f}", f"at least {least}", ratio >= least)
        else:
            show(other, "left out")


def rates(sizes: Sizes) -> None:
    go_fake = build_go_fake() if sizes == Sizes() else None  # it is slow to compile
    cores = os.sched_getaffinity(0)
    for where, allowed in (("client and server on one core", {min(cores)}), ("any core", cores)):
        print(f"Life cycles a second, on one connection; {where}")
        os.sched_setaffinity(0, allowed)
        race(sizes, go_fake)
    if suite.ENGINE:
        with engine.Engine().image() as image:
            real = Server(Path(suite.ENGINE.removeprefix("unix://")), 0)
            show("the real engine", f"{1 / real.load(sizes.rounds * 2, image=image):.1f}")


def seconds_of(*argv: str | Path, status: int) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, ended = os.waitpid(os.posix_spawn(argv[0], argv, os.environ, file_actions=quiet), 0)
    seconds = time.perf_counter() - start
    assert os.waitstatus_to_exitcode(ended) == status, argv
    return seconds


def overhead(sizes: Sizes) -> None:
    print("A run of /bin/true")
    bare, wrapped = [], []
    for _ in range(sizes.runs):
        bare.append(seconds_of("/bin/true", status=0))
        wrapped.append(seconds_of(suite.REAPCHECK, "run", "--", "/bin/true", status=3))
    added = (median(wrapped) - median(bare)) * 1000
    show("bare", f"{median(bare) * 1000:.2f} ms")
    show("added by reapcheck run", f"{added:.2f} ms", "under 3", added < 3)


def crowd(sizes: Sizes) -> None:
    print(f"With {sizes.containers:,} running containers and {sizes.connections:,} connections")
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ours() as empty, ours() as full, ExitStack() as held:
        full.load(sizes.containers, "fill")
        for _ in range(sizes.connections):
            connection = held.enter_context(socket.socket(socket.AF_UNIX))
            connection.connect(str(full.socket))
            connection.sendall(b"GET /_ping HTTP/1.1\r\nHost: docker\r\n\r\n")
            assert connection.recv(4096).startswith(b"HTTP/1.1 200")
        running = engine.Engine(str(full.socket)).must("GET", "/info")["ContainersRunning"]
        assert running == sizes.containers, running
        show("resident", f"{full.resident_mib():.1f} MiB")
        times = alternate({"empty": empty, "full": full}, sizes)
    for index, what in enumerate(("time", "server processor")):
        ratio = times["full"][index] / times["empty"][index]
        show(f"{what} per call, against an empty fake", f"{ratio:.2f}", "at most 2", ratio <= 2)


def memory(sizes: Sizes) -> None:
    print("Resident memory of serve")
    with ours() as server:
        idle = server.resident_mib()
        show("idle", f"{idle:.1f} MiB", "under 8", idle < 8)
        sizes_mib = []
        for fifth in range(1, 6):
            server.load(sizes.calls // 4 // 5)
            sizes_mib.append(server.resident_mib())
            show(f"after {sizes.calls * fifth // 5:,} calls", f"{sizes_mib[-1]:.1f} MiB")
    growth = sizes_mib[-1] - sizes_mib[0]
    show("growth after the first fifth", f"{growth:.1f} MiB", "flat: under 1", growth < 1)


def main() -> None:
    parts = {part.__name__: part for part in (rates, overhead, crowd, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), default=list(parts))
    parser.add_argument("--tiny", action="store_true", help="only see that it works")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no part is called {unknown.pop()}")
    for name in args.parts:
        parts[name](Sizes(1, 20, 3, 20, 10, 100) if args.tiny else Sizes())


if __name__ == "__main__":
    main()
