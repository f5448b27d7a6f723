"""Measures how time and memory grow with the work. docs/figures.md gives the method."""

from __future__ import annotations

import argparse
import fcntl
import json
import os
import resource
import select
import socket
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import suite
from waiting import read_line

TIMES = 10
MOST_RATIO = 15  # a larger heap misses the processor's caches more often
PAGE = 4096


class Client:
    """One connection. Those that it opens beside itself last as long as it does."""

    def __init__(self, path: str, stack: ExitStack) -> None:
        self.path, self.stack = path, stack
        self.socket = stack.enter_context(socket.socket(socket.AF_UNIX))
        self.socket.connect(path)
        self.replies = stack.enter_context(self.socket.makefile("rb"))

    def another(self) -> Client:
        return Client(self.path, self.stack)

    def send(self, method: str, path: str, body: Any = None) -> None:
        data = b"" if body is None else json.dumps(body).encode()
        head = f"{method} {path} HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n"
        self.socket.sendall(f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data)

    def receive(self) -> Any:
        status = self.replies.readline()
        lines = iter(self.replies.readline, b"\r\n")
        headers = dict(line.lower().strip().split(b": ", 1) for line in lines)
        body = self.replies.read(int(headers.get(b"content-length", 0)))
        while b"transfer-encoding" in headers and (
            chunk := self.replies.read(int(self.replies.readline(), 16) + 2)[:-2]
        ):
            body += chunk
        assert status.split()[1].startswith(b"2"), (status, body)
        return json.loads(body) if body.startswith(b"{") else None

    def call(self, method: str, path: str, body: Any = None) -> Any:
        self.send(method, path, body)
        return self.receive()

    def create(self, name: str = "", **config: Any) -> str:
        body = {"Image": "busybox", "Cmd": ["sleep", "1d"], **config}
        return str(self.call("POST", f"/containers/create?name={name}", body)["Id"])


# Each does its work, and returns how many survivors the report must have.


def containers(client: Client, count: int) -> int:
    for i in range(count):
        made = client.create(f"worker-{i}", Env=[f"JOB=worker-{i}"])
        client.call("POST", f"/containers/{made}/start")
    return count


def calls(client: Client, count: int) -> int:
    for _ in range(count // 4):
        made = client.create()
        client.call("POST", f"/containers/{made}/start")
        client.call("GET", f"/containers/{made}/json")
        client.call("DELETE", f"/containers/{made}?force=1")
    return 0


def secrets(client: Client, count: int) -> int:
    for i in range(count):
        client.create(f"worker-{i}", Env=[f"TOKEN=worker-{i}"])
    return count


def short_ids(client: Client, count: int) -> int:
    for made in reversed([client.create() for _ in range(count)]):
        client.call("DELETE", f"/containers/{made[:10]}")
    return 0


def volumes(client: Client, count: int) -> int:
    for i in range(count):
        client.create(HostConfig={"Binds": [f"own-{i}:/own", "shared:/shared"]})
    return 2 * count + 1


def networks(client: Client, count: int) -> int:
    for i in range(count):
        subnet = {"Subnet": f"10.{i >> 12}.{i >> 4 & 255}.{(i & 15) << 4}/28"}
        client.call("POST", "/networks/create", {"Name": f"n{i}", "IPAM": {"Config": [subnet]}})
    return count


def parked_calls(client: Client, count: int) -> int:
    client.call("POST", "/_reapcheck/rules", {"rules": "volume.create: wait event:go"})
    client.send("GET", f"/_reapcheck/parked?count={count}&timeout=10m")
    others = []
    for i in range(count):
        others.append(client.another())
        others[-1].call("GET", "/_ping")
        others[-1].send("POST", "/volumes/create", {"Name": f"v{i}"})
    client.receive()
    client.call("POST", "/_reapcheck/events/go")
    for other in others:
        other.receive()
    return count


def held_sockets(client: Client, count: int) -> int:
    for _ in range(count):
        client.another().call("GET", "/_ping")
    client.call("GET", "/_reapcheck/checkpoint")
    return count


Work = Callable[[Client, int], int]
SIZES: dict[Work, int] = {
    containers: 2000,
    calls: 8000,
    secrets: 2000,
    short_ids: 2000,
    volumes: 2000,
    networks: 2000,
    parked_calls: 1000,
    held_sockets: 1000,
}


def measure(work: Work, count: int) -> tuple[float, float]:
    """The processor seconds and the peak MiB of a server that does the work and reports on it."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        # The JSON report is written last. A small pipe holds the server there, to be looked at.
        reader, writer = os.pipe()
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PAGE)
        report = stack.enter_context(open(reader, "rb"))
        reports = [f"--junit={folder}/junit", f"--html={folder}/html", f"--json=/dev/fd/{writer}"]
        argv = [str(suite.REAPCHECK), "serve", f"--socket={folder}/socket", *reports]
        server = subprocess.Popen(argv, stdout=subprocess.PIPE, bufsize=0, pass_fds=[writer])
        stack.enter_context(server)
        stack.callback(server.kill)
        os.close(writer)
        assert server.stdout
        with ExitStack() as connections:
            path = read_line(server.stdout).removeprefix("unix://")
            survivors = work(Client(path, connections), count)
        server.terminate()
        select.select([report], [], [])
        status = Path(f"/proc/{server.pid}/status").read_text()
        text = report.read()
        usage = os.wait4(server.pid, 0)[2]
    assert len(json.loads(text)["runs"][0]["leaks"]) == survivors
    return usage.ru_utime + usage.ru_stime, int(status.split("VmHWM:")[1].split()[0]) / 1024


def show(work: Work, count: int, rounds: int) -> None:
    results = [[measure(work, size) for size in (count, TIMES * count)] for _ in range(rounds)]
    seconds, mib = ([min(each[n][i] for each in results) for n in (0, 1)] for i in (0, 1))
    ratios = [seconds[1] / seconds[0], mib[1] / mib[0]]
    print(
        f"| {work.__name__.replace('_', ' ')} | {count:,} "
        f"| {seconds[0]:.3f} s | {seconds[1]:.3f} s | {ratios[0]:.1f} "
        f"| {mib[0]:.1f} MiB | {mib[1]:.1f} MiB | {ratios[1]:.1f} "
        f"| {'met' if max(ratios) <= MOST_RATIO else 'missed'} |",
        flush=True,
    )


def main() -> None:
    parts = {work.__name__: work for work in SIZES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), default=list(parts))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tiny", action="store_true", help="only see that it works")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no part is called {unknown.pop()}")
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    print("| Work | N | Time at N | At 10 N | Ratio | Memory at N | At 10 N | Ratio | Aim |")
    print("|---" * 9 + "|")
    for work in map(parts.__getitem__, args.parts):
        show(work, 32 if args.tiny else SIZES[work], 1 if args.tiny else args.rounds)


if __name__ == "__main__":
    main()
