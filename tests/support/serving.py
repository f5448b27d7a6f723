"""A `reapcheck serve` process, driven through its socket."""

from __future__ import annotations

import json
import signal
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import suite
from engine import REAL_ADDRESSES, Connection, Engine
from waiting import read_line


class Controlled(Engine):
    """A socket of reapcheck's: the engine's API and the control API."""

    def control(self, method: str, route: str, body: Any = None) -> Any:
        return self.must(method, f"/_reapcheck/{route}", body)

    def rules(self, *rules: str) -> None:
        self.control("POST", "rules", {"rules": rules})

    def parked(self, call: str, count: int = 1) -> None:
        query = urlencode({"call": call, "count": count, "timeout": f"{suite.DEADLINE}s"})
        self.control("GET", f"parked?{query}")

    def verdict(self) -> dict[str, Any]:
        return self.control("POST", "verdict")

    def send(self, method: str, path: str, body: Any = None) -> Connection:
        """Sends a request, and leaves its reply to the caller."""
        connection = Connection(self.address)
        data = None if body is None else json.dumps(body).encode()
        connection.request(method, path, data, {"Content-Type": "application/json"})
        return connection


class Server(Controlled):
    """Starts `reapcheck serve ARG...`; options go to subprocess.Popen."""

    def __init__(
        self,
        *args: object,
        world: dict[str, Any] | None = None,
        faults: Iterable[str] = (),
        **options: Any,
    ) -> None:
        self.folder = tempfile.TemporaryDirectory()
        if world is not None:
            world_file = Path(self.folder.name, "world.json")
            world_file.write_text(json.dumps({"format": 1, **world}))
            args += ("--world", world_file)
        args += tuple(word for fault in faults for word in ("--fault", fault))
        self.report = Path(self.folder.name, "report.json")
        self.process = subprocess.Popen(
            [suite.REAPCHECK, "serve", "--json", self.report, *map(str, args)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            **options,
        )
        super().__init__(read_line(self.process.stdout))
        self.path = Path(self.address.removeprefix("unix://"))
        self.result: suite.Result | None = None
        assert self.address.startswith("unix:///"), self.address + self.stop().text
        if REAL_ADDRESSES & set(filter(None, map(str, args))):
            REAL_ADDRESSES.add(self.address)

    def wait(self) -> suite.Result:
        if self.result is None:
            text = self.process.communicate(timeout=suite.DEADLINE)[0].decode(errors="replace")
            report = json.loads(self.report.read_text()) if self.report.exists() else {}
            self.folder.cleanup()
            self.result = suite.Result(self.process.returncode, text, report)
            assert "Sanitizer" not in text and "runtime error" not in text, text
        return self.result

    def stop(self, number: int = signal.SIGTERM) -> suite.Result:
        self.process.send_signal(number)
        return self.wait()

    def peak_kib(self) -> int:
        """The most memory that it has had resident."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0])

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
