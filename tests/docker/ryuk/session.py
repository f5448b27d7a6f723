"""A test session that leans on Ryuk: `session.py long-test|ensembles [FLAG...]`."""

import contextlib
import os
import socket
import sys
import threading

from engine import Engine
from fake import Stream

engine = Engine(os.environ["DOCKER_HOST"])
LABELS = {"session": "one"}
FIXED = "--fixed" in sys.argv


def start(image, host, **config):
    body = {"Image": image, "HostConfig": host, **config}
    made = engine.must("POST", "/containers/create", body)["Id"]
    engine.must("POST", f"/containers/{made}/start")
    return made


def lease(port):
    link = socket.create_connection(("127.0.0.1", port))
    link.sendall(b"label=session%3Done\n")
    assert link.recv(4) == b"ACK\n"
    return link


def hold(link, port):
    while True:
        with contextlib.suppress(ConnectionError):
            link.recv(1)
        if not FIXED:
            return
        link = lease(port)


def long_test():
    """It outlasts Ryuk's patience."""
    box = start("alpine", {}, Cmd=["sleep", "600"], Labels=LABELS)
    command = {"Cmd": ["sleep", "3"], "AttachStdout": True}
    made = engine.must("POST", f"/containers/{box}/exec", command)
    Stream(engine, "POST", f"/exec/{made['Id']}/start", {}).rest()
    engine.must("GET", f"/containers/{box}/json")


def ensembles():
    for name in ("first", "second"):
        engine.must("POST", "/networks/create", {"Name": name, "Labels": LABELS})
        box = start("nginx", {"NetworkMode": name}, Labels=LABELS)
        engine.must("DELETE", f"/containers/{box}?force=1")
        if FIXED:
            engine.must("DELETE", f"/networks/{name}")
        if "--no-checkpoint" not in sys.argv:
            engine.must("GET", "/_reapcheck/checkpoint?check=networks")


ryuk = start(
    "testcontainers/ryuk:0.11.0",
    {"AutoRemove": True, "PublishAllPorts": True},
    ExposedPorts={"8080/tcp": {}},
    Env=["RYUK_RECONNECTION_TIMEOUT=2s"],
)
ports = engine.must("GET", f"/containers/{ryuk}/json")["NetworkSettings"]["Ports"]
published = int(ports["8080/tcp"][0]["HostPort"])
threading.Thread(target=hold, args=(lease(published), published), daemon=True).start()
{"long-test": long_test, "ensembles": ensembles}[sys.argv[1]]()
