"""A small Docker client, for the programs that these tests write."""

import json
import os
import signal
import socket
from typing import Any, Optional

DEADLINE = 60
JSON = b"Content-Type: application/json\r\n"


def connect(port: int = 0, host: str = "127.0.0.1") -> socket.socket:
    if port:
        return socket.create_connection((host, port), DEADLINE)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(DEADLINE)
    connection.connect(os.environ["REAPCHECK_SOCKET"])
    return connection


def send(line: str, body: Any = None, headers: str = "", port: int = 0) -> socket.socket:
    data = b"" if body is None else json.dumps(body).encode()
    connection = connect(port)
    connection.sendall(
        f"{line} HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n{headers}"
        f"Content-Length: {len(data)}\r\n\r\n".encode()
        + data
    )
    return connection


def read_head(connection: socket.socket) -> tuple[int, int]:
    """The status, or 0 if the connection broke, and the body's length, or -1 if it is chunked."""
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        byte = connection.recv(1)
        if not byte:
            return 0, 0
        head += byte
    length = head.partition(b"Content-Length: ")[2].split(b"\r")[0]
    return int(head.split()[1]), -1 if b"Encoding: chunked" in head else int(length or 0)


def read_exactly(stream: Any, length: int) -> bytes:
    data = b""
    while len(data) < length:
        data += stream.read(length - len(data))
    return data


def read_reply(connection: socket.socket) -> tuple[int, Any]:
    status, length = read_head(connection)
    with connection.makefile("rb", buffering=0) as stream:
        body = read_exactly(stream, length)
        while length < 0:
            size = int(stream.readline(), 16)
            body += read_exactly(stream, size + 2)[:-2]
            length = -1 if size else 0
    return status, json.loads(body) if body[:1] in (b"{", b"[") else body


def read_all(connection: socket.socket) -> bytes:
    with connection.makefile("rb") as stream:
        return stream.read()


def call(line: str, body: Any = None, port: int = 0) -> tuple[int, Any]:
    with send(line, body, port=port) as connection:
        return read_reply(connection)


def create(name: str = "box", **config: Any) -> int:
    return call(f"POST /containers/create?name={name}", {"Image": "x", **config})[0]


def start(name: str = "box", port: str = "", **host_config: Any) -> None:
    """Creates and starts a container that publishes Caido's port."""
    binding = {"48080/tcp": [{"HostIp": "127.0.0.1", "HostPort": port}]}
    config = {"PortBindings": binding, **host_config}
    assert create(name, ExposedPorts={"48080/tcp": {}}, HostConfig=config) == 201
    assert call(f"POST /containers/{name}/start")[0] == 204


def inspect(name: str = "box") -> Any:
    return call(f"GET /containers/{name}/json")[1]


def caido_port() -> int:
    return int(inspect()["NetworkSettings"]["Ports"]["48080/tcp"][0]["HostPort"])


def delete(query: str = "force=1&v=1", name: str = "box") -> int:
    return call(f"DELETE /containers/{name}?{query}")[0]


def execute(*argv: str) -> tuple[str, socket.socket]:
    """An exec's id, and its stream after the head."""
    config = {"Cmd": argv, "AttachStdout": True}
    exec_id = call("POST /containers/box/exec", config)[1]["Id"]
    stream = send(f"POST /exec/{exec_id}/start", {}, "Connection: Upgrade\r\nUpgrade: tcp\r\n")
    assert read_head(stream)[0] == 101
    return exec_id, stream


def control(line: str, body: Optional[Any] = None) -> Any:
    method, path = line.split()
    status, reply = call(f"{method} /_reapcheck/{path}", body)
    assert status == 200, reply
    return reply


def count_signals(*numbers: int) -> list[int]:
    """A list that grows with each of these signals."""
    seen: list[int] = []
    for number in numbers:
        signal.signal(number, lambda number, _: seen.append(number))
    return seen
