"""The fake takes what an engine takes, and it and the relay answer in an engine's form."""

import json
import socket

import suite
from common import FakeCase
from engine import Connection
from serving import Server

LARGEST = 2**63 - 1
NUMBERS = [LARGEST, -LARGEST - 1, 2**53 + 1, 10**15, 7]


class Refusals(FakeCase):
    def try_create(self, prefix="", **host):
        body = {"Image": "busybox", "HostConfig": host}
        return self.status("POST", f"{prefix}/containers/create", body)

    def test_mounts_follow_the_release(self):
        image = {"Type": "image", "Source": "tools", "Target": "/m"}
        volume = {"Type": "volume", "Target": "/m", "ReadOnly": True}
        for api, statuses in {"1.41": [400, 400], "1.51": [201, 400], "1.56": [201, 201]}.items():
            self.serve({"api": {"max": api}})
            self.assertEqual([self.try_create(Mounts=[m]) for m in (image, volume)], statuses, api)

    def test_an_image_to_mount_must_exist(self):
        self.serve({"images": [{"name": "tools", "missing": True}]})
        mount = {"Type": "image", "Source": "tools", "Target": "/m"}
        self.assertEqual(self.try_create(Mounts=[mount]), 404)

    def test_old_clients_are_served_unless_a_world_has_an_api(self):
        rows = [(None, "1.32", 201), (None, "1.24", 201), (None, "1.23", 400)]
        rows += [({"max": "1.41"}, "1.32", 400), ({"min": "1.30"}, "1.32", 201)]
        for api, version, status in rows:
            self.serve(api and {"api": api})
            self.assertEqual(self.try_create(f"/v{version}"), status, (api, version))

    def test_the_oldest_clients_have_no_auto_remove_and_no_conditions(self):
        self.serve()
        body = {"Image": "busybox", "HostConfig": {"AutoRemove": True}}
        self.must("POST", "/v1.24/containers/create?name=box", body)
        self.assertFalse(self.inspect("box")["HostConfig"]["AutoRemove"])
        self.assertEqual(self.status("POST", "/v1.29/containers/box/wait?condition=removed"), 200)

    def test_what_depends_on_an_engines_set_up_is_named_as_a_gap(self):
        self.serve()
        self.assertEqual(self.status("POST", "/volumes/create", {"Driver": "rclone"}), 404)
        for driver, status in (("weave", 404), ("overlay", 403)):
            body = {"Name": "net", "Driver": driver}
            self.assertEqual(self.status("POST", "/networks/create", body), status)
        self.assertEqual(self.try_create(Mounts=[{"Type": "cluster", "Target": "/m"}]), 501)
        self.create("box", {"PortBindings": {"80/tcp": [{"HostIp": "192.0.2.1"}]}})
        self.assertEqual(self.status("POST", "/containers/box/start"), 500)
        gaps = json.dumps(self.verdict()["unsupported"])
        for word in ("rclone", "weave", "overlay", "cluster", "192.0.2.1"):
            self.assertIn(word, gaps)


class OnTheFake(FakeCase):
    def begin(self, *faults):
        self.serve(None, *faults)

    def fetch(self, path):
        """Whether the reply came in chunks, and its body."""
        connection = Connection(self.engine.address)
        self.addCleanup(connection.close)
        for _ in range(2):  # the connection can be used again
            connection.request("GET", path)
            reply = connection.getresponse()
            body = reply.read()
        self.assertNotEqual(reply.chunked, "Content-Length" in reply.headers)
        return reply.chunked, body

    def test_long_numbers_keep_their_digits(self):
        patch = f'container.inspect@2: patch {{"SizeRw":{LARGEST - 2}}}'
        self.begin(patch, "container.inspect@3: ports none")
        limits = [{"Name": 'a"1\\', "Soft": number, "Hard": 1.5} for number in NUMBERS]
        self.create("box", {"Ulimits": limits, "Memory": LARGEST})
        for size in (None, LARGEST - 2, None):
            reply = self.inspect("box")
            self.assertEqual(json.dumps(reply["HostConfig"]["Ulimits"]), json.dumps(limits))
            self.assertEqual((reply["HostConfig"]["Memory"], reply.get("SizeRw")), (LARGEST, size))

    def test_a_reply_is_chunked_above_2048_bytes(self):
        self.begin()
        around = len(self.fetch("/containers/x/json")[1]) - 1
        for length, chunked in ((2048, False), (2049, True)):
            was_chunked, body = self.fetch(f"/containers/{'x' * (length - around)}/json")
            self.assertEqual((was_chunked, len(body)), (chunked, length))
        self.create("box")
        self.assertTrue(self.fetch("/containers/box/json")[0])

    def test_an_injected_failure_is_framed_alike(self):
        self.begin(f"volume.list: fail 500 '{'x' * 3000}'", "network.list: fail 500")
        self.assertEqual([self.fetch(path)[0] for path in ("/volumes", "/networks")], [True, False])

    def test_an_http_1_0_client_gets_no_chunks(self):
        self.begin()
        self.create("box")
        for line in ("GET /containers/box/json", "POST /containers/box/wait"):
            with socket.socket(socket.AF_UNIX) as client:
                client.settimeout(suite.DEADLINE)
                client.connect(self.engine.address.removeprefix("unix://"))
                client.sendall(f"{line} HTTP/1.0\r\n\r\n".encode())
                with client.makefile("rb") as file:
                    self.assertTrue(json.loads(file.read().partition(b"\r\n\r\n")[2]))


class OnTheRelay(OnTheFake):
    def begin(self, *faults):
        behind = self.enterContext(Server())
        self.engine = self.enterContext(Server("--engine", behind.address, faults=faults))
        self.must = self.engine.must

    def test_a_patched_reply_keeps_the_engines_framing(self):
        self.begin(f'volume.list: patch {{"More":"{"x" * 3000}"}}')
        chunked, body = self.fetch("/volumes")
        self.assertEqual((chunked, len(body) > 3000), (False, True))


if __name__ == "__main__":
    suite.main()
