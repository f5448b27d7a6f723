"""Runs one test where a broken sandman can do no harm, and tells a hang from a slow machine.

The test has its own network, processes, /tmp and /run. Of the host's files it sees the system's and
the copy's, read-only. So it can reach no engine, and all that it starts ends with it.
"""

from __future__ import annotations

import os
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tree import FOLDER, TREE, Failure

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/sys", sys.base_prefix, sys.prefix)
# The first process of a namespace ignores signals and inherits orphans, which no test expects.
FIRST_PROCESS = ("sh", "-c", '"$@"; exit', "sh")
ENVIRONMENT = {"PATH": f"{sys.prefix}/bin:/usr/bin:/bin", "HOME": "/tmp", "MALLOC_PERTURB_": "165"}
NO_MUTANT = -1
STATES = FOLDER / "states"  # the file of runtime.h, for each test that is under way


@dataclass
class Limits:
    """In seconds. Time spent waiting for a turn on a processor counts toward neither."""

    processor: float
    idle: float


@dataclass
class Outcome:
    status: int | None  # None if it met a limit
    processor: float
    idle: float
    reached: int  # a bit for each mutant
    output: str


def family(pid: str) -> Iterator[list[str]]:
    """The fields of proc(5)'s stat, from the state on, for each thread at or below a process."""
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            folder = f"/proc/{pid}/task/{thread}"
            with suppress(OSError, IndexError):
                fields = Path(folder, "stat").read_bytes().rsplit(b")", 1)[1].decode().split()
                if thread != pid:
                    fields[13:15] = "0", "0"  # each thread repeats the time of ended children
                yield fields
                for child in Path(folder, "children").read_text().split():
                    yield from family(child)


def look_at(pid: int) -> tuple[bool, float]:
    """Whether all of its threads sleep, and the processor time so far."""
    threads = list(family(str(pid)))
    ticks = sum(int(count) for fields in threads for count in fields[11:15])
    return all(fields[0] not in "RD" for fields in threads), ticks / os.sysconf("SC_CLK_TCK")


class Sandbox:
    """Any number of threads may call `run`. A test that only waits lets the next one start."""

    def __init__(self, mutant_count: int, jobs: int) -> None:
        self.mutant_count = mutant_count
        self.turns = threading.Semaphore(jobs)
        shutil.rmtree(STATES, ignore_errors=True)
        STATES.mkdir()
        trial = self.run(["true"], {}, Limits(10, 10))
        if trial.status != 0:
            raise Failure(f"bwrap cannot make a sandbox here: {trial.output.strip()}")
        if not Path(f"/proc/self/task/{os.getpid()}/children").exists():
            raise Failure("this kernel does not list a process's children in /proc")

    def run(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        limits: Limits,
        mutant: int = NO_MUTANT,
    ) -> Outcome:
        with (
            tempfile.NamedTemporaryFile(buffering=0, dir=STATES) as state,
            tempfile.TemporaryFile() as output,
        ):
            head = struct.pack("i", mutant)
            state.write(head + bytes(self.mutant_count))
            words = ["bwrap", "--unshare-all", "--die-with-parent", "--as-pid-1"]
            words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--dir", "/run"]
            for folder in (*SYSTEM, str(TREE)):
                words += ["--ro-bind-try", folder, folder]
            words += ["--bind", state.name, "/mutate-state", "--chdir", "/tmp", *FIRST_PROCESS]
            words += ["env", "-i", *map("=".join, {**ENVIRONMENT, **environment}.items()), *command]
            self.turns.acquire()
            # kill(0) would reach our process group from any namespace. A whole new session would
            # escape `nice`, where the kernel shares the processors out by session.
            process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=0
            )
            status, processor, idle = self.watch(process, limits)
            state.seek(len(head))
            bits = state.read().translate(bytes.maketrans(b"\0\1", b"01"))
            output.seek(0)
            text = output.read(1 << 16).decode(errors="replace")
        return Outcome(status, processor, idle, int(b"0" + bits[::-1], 2), text)

    def watch(
        self, process: subprocess.Popen[bytes], limits: Limits
    ) -> tuple[int | None, float, float]:
        ended = os.pidfd_open(process.pid)
        processor = idle = 0.0
        has_turn, stopped = True, False
        pause, began = 0.05, time.monotonic()
        while not stopped and not select.select([ended], [], [], pause)[0]:
            asleep, processor = look_at(process.pid)
            idle += pause * asleep
            if asleep and has_turn:
                self.turns.release()
                has_turn = False
            stopped = processor > limits.processor or idle > limits.idle
            pause = min(max(pause, (time.monotonic() - began) / 5), 1)
        if stopped:
            process.kill()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        os.close(ended)
        if has_turn:
            self.turns.release()
        if stopped:
            return None, processor, idle
        return process.returncode, usage.ru_utime + usage.ru_stime, idle
