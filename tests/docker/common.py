"""A test case with a fake engine of its own, and shorthands for calls to it."""

import json
import socket
import unittest
from urllib.parse import quote

import suite
from fake import Stream, served, unframe


def filters(**terms):
    return "filters=" + quote(json.dumps({k.replace("_not", "!"): v for k, v in terms.items()}))


class FakeCase(unittest.TestCase):
    # Most tests use `busybox` for an image of which nothing is known.
    common_images = False

    def serve(self, world=None, *faults):
        if not self.common_images:
            world = {"common_images": False, **(world or {})}
        self.engine = self.enterContext(served(world, *faults))
        self.must = self.engine.must

    def status(self, method, path, body=None):
        return self.engine.request(method, path, body)[0]

    def create(self, name, host=None, **config):
        body = {"Image": "busybox", "HostConfig": host, **config}
        return self.must("POST", f"/containers/create?name={name}", body)["Id"]

    def start(self, name, host=None, **config):
        made = self.create(name, host, **config)
        self.must("POST", f"/containers/{made}/start")
        return made

    def inspect(self, name):
        return self.must("GET", f"/containers/{name}/json")

    def state(self, name):
        """Such as "exited 3", or "gone"."""
        status, reply = self.engine.request("GET", f"/containers/{name}/json")
        return "gone" if status == 404 else "{Status} {ExitCode}".format(**reply["State"])

    def settled(self, name):
        """The state once a lagging exit and removal have landed, as they do for one who polls."""
        return [self.state(name) for _ in range(3)][-1]

    def volumes(self):
        return sorted(volume["Name"] for volume in self.must("GET", "/volumes")["Volumes"])

    def stream(self, method, path, body=None):
        stream = Stream(self.engine, method, path, body)
        self.addCleanup(stream.close)
        return stream

    def exec_start(self, name, *argv, **config):
        body = {"Cmd": argv, "AttachStdout": True, "AttachStderr": True, **config}
        made = self.must("POST", f"/containers/{name}/exec", body)["Id"]
        return made, self.stream("POST", f"/exec/{made}/start", {})

    def exec_end(self, made, stream):
        """The exit code, stdout and stderr."""
        out, err = unframe(stream.rest())
        return self.must("GET", f"/exec/{made}/json")["ExitCode"], out.decode(), err.decode()

    def execute(self, name, *argv, **config):
        return self.exec_end(*self.exec_start(name, *argv, **config))

    def dial(self, name, port):
        """Connects to a container's published port."""
        published = self.inspect(name)["NetworkSettings"]["Ports"][f"{port}/tcp"][0]["HostPort"]
        link = socket.create_connection(("127.0.0.1", int(published)), timeout=suite.DEADLINE)
        self.addCleanup(link.close)
        return link

    def logs(self, name):
        stream = self.stream("GET", f"/containers/{name}/logs?stdout=1&stderr=1")
        return b"".join(unframe(stream.rest())).decode()

    def verdict(self):
        return self.must("POST", "/_reapcheck/verdict")
