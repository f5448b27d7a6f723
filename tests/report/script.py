"""A program for reapcheck to run. Its argument is Python, which can use `call` and `create`."""

import json
import os
import socket
import sys


def call(method, path, body=None, headers=""):
    """Sends `path` as it is, and gives the reply's body as text."""
    data = b"" if body is None else json.dumps(body).encode()
    head = f"{method} {path} HTTP/1.0\r\nContent-Type: application/json\r\n{headers}"
    with socket.socket(socket.AF_UNIX) as engine:
        engine.connect(os.environ["REAPCHECK_SOCKET"])
        engine.sendall(f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data)
        return engine.makefile("rb").read().partition(b"\r\n\r\n")[2].decode(errors="replace")


def create(name, **config):
    return call("POST", f"/containers/create?name={name}", {"Image": "service", **config})


exec(sys.argv[1])
