"""Leaves its container if the copy or the start fails. It needs only Python."""

import http.client
import io
import json
import os
import socket
import tarfile


def call(method, path, body=None):
    engine = http.client.HTTPConnection("docker")
    engine.sock = socket.socket(socket.AF_UNIX)
    engine.sock.connect(os.environ["DOCKER_HOST"].removeprefix("unix://"))
    engine.request(method, path, body, {"Content-Type": "application/json"})
    reply = engine.getresponse()
    if reply.status >= 400:
        raise RuntimeError(reply.read())
    engine.close()


files = io.BytesIO()
with tarfile.open(fileobj=files, mode="w") as archive:
    archive.addfile(tarfile.TarInfo("empty"))

call("POST", "/containers/create?name=box", json.dumps({"Image": "alpine", "Cmd": ["sleep", "9"]}))
call("PUT", "/containers/box/archive?path=/", files.getvalue())
call("POST", "/containers/box/start")
call("DELETE", "/containers/box?force=1")
