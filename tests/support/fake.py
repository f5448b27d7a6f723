"""For tests of the fake engine: a served fake, and requests whose reply is a stream."""

from __future__ import annotations

import http.client
import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from engine import Connection, Engine
from serving import Server


@contextmanager
def served(world: dict[str, Any] | None = None, *faults: str) -> Iterator[Server]:
    """A Server that must end with a verdict, and not with an error."""
    with Server(world=world, faults=faults) as server:
        yield server
    result = server.wait()
    assert result.status in (0, 1, 3), result.text[-4000:]


class Stream:
    """A request whose reply is read piece by piece. Attaches and exec starts ask to upgrade."""

    def __init__(self, engine: Engine, method: str, path: str, body: Any = None) -> None:
        connection = Connection(engine.address)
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
