import http.client
import json
import socket
import subprocess
from contextlib import closing

import pytest


@pytest.fixture
def reapcheck(monkeypatch):
    """Points DOCKER_HOST at a fresh fake engine, and gives a function that controls it."""

    def control(method, route, **body):
        with closing(http.client.HTTPConnection("docker")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(address.removeprefix("unix://"))
            connection.request(method, f"/_reapcheck/{route}", json.dumps(body))
            response = connection.getresponse()
            reply = json.load(response)
        assert response.status == 200, reply["message"]
        return reply

    with subprocess.Popen(["reapcheck", "serve"], stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().strip()
        assert address, "reapcheck did not start"
        monkeypatch.setenv("DOCKER_HOST", address)
        monkeypatch.delenv("DOCKER_CONTEXT", raising=False)
        yield control
        server.terminate()
        print(server.stdout.read())
