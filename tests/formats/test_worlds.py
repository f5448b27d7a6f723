"""A world file of format 1 loads, and each of its keys shows in the engine."""

import io
import tarfile
import time
import unittest

import suite
from fake import Stream, unframe
from samples import SAMPLES
from serving import Server


class EveryKey(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(Server("--world", SAMPLES / "worlds/every-key.json"))
        self.must = self.server.must

    def get(self, path):
        return self.must("GET", path)

    def start(self, name, image, **config):
        """The status of the start."""
        self.must("POST", f"/containers/create?name={name}", {"Image": image, **config})
        return self.server.request("POST", f"/containers/{name}/start")[0]

    def exec_start(self, *argv):
        streams = {"AttachStdin": True, "AttachStdout": True, "AttachStderr": True}
        made = self.must("POST", "/containers/app/exec", {"Cmd": argv, **streams})["Id"]
        stream = Stream(self.server, "POST", f"/exec/{made}/start", {})
        self.addCleanup(stream.close)
        return made, stream

    def exec_end(self, made, stream):
        output = unframe(stream.rest())
        return self.get(f"/exec/{made}/json")["ExitCode"], *output

    def assert_holds(self, reply, **wanted):
        self.assertEqual({key: reply[key] for key in wanted}, wanted)

    def test_the_engine(self):
        version = self.get("/version")
        self.assert_holds(version, MinAPIVersion="1.41", ApiVersion="1.45", Version="25.0.0-sample")
        self.assert_holds(self.get("/info"), Name="sample-host")

    def test_an_image_and_its_container(self):
        self.start("app", "app:1.2", Healthcheck={"Test": ["CMD", "true"]})
        app = self.get("/containers/app/json")
        self.assert_holds(app["Config"], Entrypoint=["/init"], Cmd=["serve"], WorkingDir="/srv")
        self.assert_holds(app["Config"], User="app", Labels={"tier": "web"})
        self.assert_holds(app["Config"], ExposedPorts={"80/tcp": {}})
        self.assertIn("MODE=sample", app["Config"]["Env"])
        self.assertEqual([mount["Destination"] for mount in app["Mounts"]], ["/data"])
        self.assertEqual(app["State"]["Health"]["Status"], "unhealthy")
        with tarfile.open(fileobj=io.BytesIO(self.get("/containers/app/archive?path=/srv"))) as tar:
            self.assertEqual(tar.extractfile("srv/conf").read(), b"x=1")
            self.assertTrue(tar.getmember("srv/cache").isdir())
        self.must("POST", "/containers/app/stop?t=1")
        self.assertEqual(self.get("/containers/app/json")["State"]["ExitCode"], 137)

    def test_main_processes(self):
        began = time.monotonic()
        self.start("job", "job")
        self.assertEqual(self.must("POST", "/containers/job/wait")["StatusCode"], 3)
        self.assertGreater(time.monotonic() - began, 0.04)
        logs = self.get("/containers/job/logs?stdout=1&stderr=1")
        self.assertEqual(unframe(logs), (b"out\n", b"err\n"))
        self.assertEqual(self.start("broken", "broken"), 400)

    def test_pulls(self):
        self.assertEqual(self.server.request("GET", "/images/remote/json")[0], 404)
        began = time.monotonic()
        self.must("POST", "/images/create?fromImage=remote&tag=latest")
        self.assertGreater(time.monotonic() - began, 0.04)
        self.get("/images/remote/json")
        refusal = self.server.request("POST", "/images/create?fromImage=private&tag=latest")
        self.assertEqual(refusal, (403, {"message": "denied"}))

    def test_execs(self):
        self.start("app", "app:1.2")
        greeting = self.exec_end(*self.exec_start("greet", "a", "b"))
        self.assertEqual(greeting, (4, b"hello a\n", b"bye b\n"))
        self.assertEqual(self.exec_end(*self.exec_start("absent"))[0], 126)
        for command, output in (("copy", b"input"), ("drain", b"")):
            made, stream = self.exec_start(command, "it")
            stream.socket.sendall(b"input")
            self.assertTrue(self.get(f"/exec/{made}/json")["Running"])
            stream.half_close()
            self.assertEqual(self.exec_end(made, stream), (0, output, b""))
        watch = self.exec_start("watch", "it")
        self.exec_end(*self.exec_start("pkill", "watch"))
        self.assertEqual(self.exec_end(*watch)[0], 137)

    def test_bystanders(self):
        labels = {"team": "other"}
        neighbour = self.get("/containers/neighbour/json")
        self.assert_holds(neighbour, Id="a" * 64)
        self.assert_holds(neighbour["Config"], Image="db:2", Cmd=["db", "--fast"], Labels=labels)
        self.assert_holds(neighbour["State"], Status="paused")
        self.assert_holds(neighbour["HostConfig"], AutoRemove=True)
        self.assertIn("theirs", neighbour["NetworkSettings"]["Networks"])
        mounts = {mount["Destination"]: mount["Name"] for mount in neighbour["Mounts"]}
        self.assertEqual((sorted(mounts), mounts["/store"]), (["/scratch", "/store"], "store"))
        self.assert_holds(self.get("/networks/theirs"), Id="b" * 64, Labels=labels)
        self.assert_holds(self.get("/volumes/store"), Labels=labels)

    def test_leftovers_must_go_and_bystanders_must_stay(self):
        self.assert_holds(self.get("/containers/old/json")["State"], Status="exited", ExitCode=9)
        leaks = sorted(leak["name"] for leak in self.server.verdict()["leaks"])
        self.assertEqual(leaks, ["old", "old-net", "old-volume"])
        for path in ("/containers/old", "/networks/old-net", "/volumes/old-volume"):
            self.must("DELETE", path)
        self.assertEqual(self.server.verdict()["leaks"], [])
        self.must("DELETE", "/containers/neighbour?force=1")
        self.assertEqual(self.server.verdict()["verdict"], "wrong")


if __name__ == "__main__":
    suite.main()
