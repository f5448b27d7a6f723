"""For tests of the fake engine: a served fake, and requests whose reply is a stream."""

from __future__ import annotations

import http.client
import json
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import suite
from engine import Connection, Engine

PATIENCE = 60


@contextmanager
def served(world: dict[str, Any] | None = None, *faults: str) -> Iterator[Engine]:
    """Runs `reapcheck serve`, and fails if it does not end with a verdict."""
    with tempfile.TemporaryDirectory() as folder:
        world_file, path = Path(folder, "world.json"), Path(folder, "docker.sock")
        world_file.write_text(json.dumps({"format": 1, **(world or {})}))
        argv = [suite.REAPCHECK, "serve", "--world", world_file, "--socket", path]
        argv += [word for fault in faults for word in ("--fault", fault)]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
            assert server.stdout
            try:
                line = server.stdout.readline()
                assert path.exists(), line
                yield Engine(f"unix://{path}")
            finally:
                server.send_signal(signal.SIGTERM)
                text = server.communicate(timeout=PATIENCE)[0].decode(errors="replace")
                broken = "Sanitizer" in text or "runtime error" in text
                assert server.returncode in (0, 1, 3) and not broken, text[-4000:]


def until(holds: Callable[[], Any], what: str) -> Any:
    """Polls for something that an engine announces in no other way."""
    deadline = time.monotonic() + PATIENCE
    while not (result := holds()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return result


class Stream:
    """A request whose reply is read piece by piece. Attaches and exec starts ask to upgrade."""

    def __init__(self, engine: Engine, method: str, path: str, body: Any = None) -> None:
        connection = Connection(engine.address, PATIENCE)
        headers = {"Content-Type": "application/json"}
        if "/attach" in path or path.startswith("/exec/"):
            headers.update({"Connection": "Upgrade", "Upgrade": "tcp"})
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        self.socket: socket.socket = connection.sock
        reply = http.client.HTTPResponse(self.socket, method=method)
        reply.begin()
        self.status, self.headers = reply.status, reply.headers
        self.reply = reply
        self.file = reply.fp if reply.status == 101 else reply

    def half_close(self) -> None:
        self.socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self.reply.close()
        self.socket.close()

    def rest(self) -> bytes:
        """All that is still to come."""
        try:
            return self.file.read()
        finally:
            self.close()


def unframe(data: bytes) -> tuple[bytes, bytes]:
    """Splits a multiplexed stream into stdout and stderr."""
    outputs = {1: bytearray(), 2: bytearray()}
    at = 0
    while at < len(data):
        length = int.from_bytes(data[at + 4 : at + 8], "big")
        assert data[at + 1 : at + 4] == b"\0\0\0" and at + 8 + length <= len(data), data[at:][:80]
        outputs[data[at]] += data[at + 8 : at + 8 + length]
        at += 8 + length
    return bytes(outputs[1]), bytes(outputs[2])
