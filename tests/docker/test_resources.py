"""What conformance cannot reach: prunes, pulls, addresses, newer engines and limits."""

import io
import json
import socket
import tarfile
import time

import suite
from common import FakeCase, filters
from engine import Connection


def accepts(address, port):
    with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as probe:
        return probe.connect_ex((address, int(port))) == 0


def tar_of(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return out.getvalue()


class Prunes(FakeCase):
    def pruned(self, path, **terms):
        reply = self.must("POST", f"{path}/prune?{filters(**terms)}")
        return next(value for key, value in reply.items() if key.endswith("Deleted")) or []

    def test_containers(self):
        self.serve()
        self.start("running", Labels={"a": "1"})
        exited = self.start("exited", Cmd=["true"], Labels={"a": "1"}, Volumes={"/v": {}})
        both = self.create("both", Labels={"a": "2", "b": "1"})
        plain = self.create("plain")
        self.assertEqual(self.pruned("/containers", until=["1h"]), [])
        self.assertEqual(self.pruned("/containers", label=["a"], label_not=["b"]), [exited])
        self.assertEqual(self.pruned("/containers", until=[str(time.time() + 60)]), [both, plain])
        self.assertEqual((self.state("running"), len(self.volumes())), ("running 0", 1))

    def test_networks(self):
        self.serve()
        for name in ("used", "idle", "marked"):
            self.must("POST", "/networks/create", {"Name": name, "Labels": {name: ""}})
        self.must("POST", "/networks/create", {"Name": "template", "ConfigOnly": True})
        self.start("running", {"NetworkMode": "used"})
        self.create("created", {"NetworkMode": "idle"})
        self.assertEqual(self.pruned("/networks", label=["marked"]), ["marked"])
        self.assertEqual(self.pruned("/networks"), ["idle"])
        self.assertEqual(self.status("DELETE", "/networks/bridge"), 403)
        names = [network["Name"] for network in self.must("GET", "/networks")]
        self.assertEqual(names, ["bridge", "host", "none", "used", "template"])

    def test_named_volumes_go_only_when_asked_or_in_an_old_version(self):
        self.serve()
        self.create("box", {"Binds": ["used:/v"]})
        self.must("POST", "/volumes/create", {"Name": "remote", "DriverOpts": {"type": "nfs"}})
        self.must("POST", "/volumes/create", {"Name": "named"})
        anonymous = self.must("POST", "/volumes/create", {})["Name"]
        self.assertEqual(self.pruned("/volumes"), [anonymous])
        self.assertEqual(self.pruned("/volumes", all=["true"]), ["named"])
        self.must("POST", "/volumes/create", {"Name": "named"})
        self.assertEqual(self.pruned("/v1.41/volumes"), ["named"])
        self.assertEqual(self.volumes(), ["remote", "used"])

    def test_a_bad_filter_removes_nothing(self):
        self.serve()
        self.create("box")
        self.must("POST", "/networks/create", {"Name": "net"})
        self.must("POST", "/volumes/create", {})
        before = self.engine.state()
        for kind in ("containers", "networks", "volumes"):
            for terms in ({"name": ["x"]}, {"until": ["then"]}, {"until": ["1s", "2s"]}):
                self.assertEqual(self.status("POST", f"/{kind}/prune?{filters(**terms)}"), 400)
        self.assertEqual(self.engine.state(), before)


class Pulls(FakeCase):
    def pull(self, query):
        stream = self.stream("POST", f"/images/create?{query}")
        return stream.status, [json.loads(line) for line in stream.rest().splitlines()]

    def test_a_missing_image_is_there_after_a_pull(self):
        self.serve(
            {"images": [{"name": "db", "missing": True, "pull_time": "10ms"}, {"name": "a"}]}
        )
        self.assertEqual(self.status("POST", "/containers/create", {"Image": "db:16"}), 404)
        status, messages = self.pull("fromImage=docker.io/library/db&tag=16")
        self.assertEqual(messages[-1], {"status": "Status: Downloaded newer image for db:16"})
        self.assertIn("up to date", self.pull("fromImage=db:16")[1][-1]["status"])
        self.create("box", Image="db:16")
        self.assertEqual((status, self.status("GET", "/images/db/json")), (200, 404))
        tags = [image["RepoTags"] for image in self.must("GET", "/images/json")]
        self.assertEqual(tags, [["db:16"], ["a:latest"]])

    def test_a_pull_by_digest(self):
        self.serve()
        digest = "sha256:" + "a" * 64
        self.pull(f"fromImage=db&tag={digest}")
        self.assertEqual(self.must("GET", "/images/json")[0]["RepoDigests"], [f"db@{digest}"])

    def test_a_pull_that_fails(self):
        early = {"name": "early", "missing": True, "pull_error": "denied"}
        self.serve({"images": [early, {**early, "name": "late", "pull_status": 200}]})
        self.assertEqual(self.pull("fromImage=early"), (404, [{"message": "denied"}]))
        status, messages = self.pull("fromImage=late")
        self.assertEqual((status, messages[-1]["error"]), (200, "denied"))
        self.assertEqual(self.pull("fromImage=Bad")[0], 400)
        self.assertEqual(self.must("GET", "/images/json"), [])

    def test_a_pull_that_is_given_up_lands_nothing(self):
        self.serve({"images": [{"name": "db", "missing": True, "pull_time": "1h"}]})
        self.stream("POST", "/images/create?fromImage=db").close()
        self.verdict()
        self.assertEqual(self.status("GET", "/images/db/json"), 404)

    def test_an_absent_container_is_not_taken_for_an_image(self):
        self.serve()
        self.create("box", Image="used")
        paths = ["containers/web", "images/web", "plugins/web", "containers/used", "images/used"]
        statuses = [self.status("GET", f"/{path}/json") for path in [*paths, "images/web"]]
        self.assertEqual(statuses, [404, 404, 404, 404, 200, 200])

    def test_a_deleted_image_stays_deleted(self):
        self.serve()
        image = self.must("GET", "/images/any/json")["Id"]
        self.must("DELETE", "/images/any")
        self.assertEqual(
            [self.status("GET", f"/images/{i}/json") for i in ("any", image)], [404] * 2
        )


class Addresses(FakeCase):
    def test_published_ports_accept_only_while_it_runs(self):
        self.serve()
        self.start("box", {"PublishAllPorts": True}, ExposedPorts={"80/tcp": {}})
        four, six = self.inspect("box")["NetworkSettings"]["Ports"]["80/tcp"]
        self.assertEqual((four["HostIp"], six), ("0.0.0.0", {**four, "HostIp": "::"}))
        self.assertTrue(accepts("127.0.0.1", four["HostPort"]))
        self.must("POST", "/containers/box/kill")
        self.assertFalse(accepts("127.0.0.1", four["HostPort"]))

    def test_a_range_gives_its_first_free_port(self):
        self.serve()
        with socket.create_server(("127.0.0.1", 0)) as holder:
            taken = holder.getsockname()[1]
            self.start("box", {"PortBindings": {"80": [{"HostPort": f"{taken}-{taken + 50}"}]}})
        port = self.inspect("box")["NetworkSettings"]["Ports"]["80/tcp"][0]["HostPort"]
        self.assertIn(int(port), range(taken + 1, taken + 51))

    def test_nothing_listens_beyond_loopback(self):
        self.serve()
        self.create("box", {"PortBindings": {"80/tcp": [{"HostIp": "192.0.2.1"}]}})
        self.assertEqual(self.status("POST", "/containers/box/start"), 500)

    def test_a_containers_own_address_accepts(self):
        self.serve()
        self.must("POST", "/networks/create", {"Name": "net"})
        self.start("box", {"NetworkMode": "net"}, ExposedPorts={"18432/tcp": {}})
        address = self.inspect("box")["NetworkSettings"]["Networks"]["net"]["IPAddress"]
        self.assertTrue(address.startswith("127."))
        self.assertEqual([accepts(address, port) for port in (18432, 48080)], [True, True])
        self.must("POST", "/networks/net/disconnect", {"Container": "box"})
        self.assertFalse(accepts(address, 18432))


class Versions(FakeCase):
    def test_the_range_and_the_patches_come_from_the_world(self):
        api = {"min": "1.44", "max": "1.47"}
        self.serve({"api": api, "version": {"Os": "plan9"}, "info": {"Name": None}})
        statuses = [self.status("GET", f"/v1.{minor}/_ping") for minor in (43, 44, 47, 48)]
        self.assertEqual(statuses, [400, 200, 200, 400])
        version = self.must("GET", "/version")
        self.assertEqual((version["ApiVersion"], version["Os"]), ("1.47", "plan9"))
        self.assertNotIn("Name", self.must("GET", "/info"))

    def test_what_changed_since_1_41(self):
        self.serve()
        self.must("POST", "/networks/create", {"Name": "net"})
        self.assertEqual(self.status("POST", "/networks/create", {"Name": "net"}), 409)
        self.start("box", NetworkingConfig={"EndpointsConfig": {"net": None, "bridge": {}}})
        for minor, flat, stream in ((41, True, "raw"), (52, False, "multiplexed")):
            reply = self.must("GET", f"/v1.{minor}/containers/box/json")
            self.assertEqual("IPAddress" in reply["NetworkSettings"], flat)
            logs = self.stream("GET", f"/v1.{minor}/containers/box/logs?stdout=1")
            self.assertEqual(
                logs.headers["Content-Type"], f"application/vnd.docker.{stream}-stream"
            )
        self.assertEqual(self.status("POST", "/containers/box/wait?condition=soon"), 400)
        self.assertEqual(self.status("POST", "/containers/box/stop?signal=NOPE"), 400)
        self.must("POST", "/containers/box/stop?signal=INT")
        self.assertEqual(self.state("box"), "exited 130")


class Requests(FakeCase):
    def test_a_body_of_the_wrong_shape_makes_nothing(self):
        self.serve()
        hosts = [{"Binds": "x"}, {"Mounts": [1]}, {"PortBindings": {"80": 1}}, {"Memory": "1g"}]
        bodies = [{"Env": [1]}, {"Labels": {"a": 1}}, {"Tty": 1}, {"Cmd": {}}]
        bodies += [{"NetworkingConfig": {"EndpointsConfig": []}}]
        for body in bodies + [{"HostConfig": host} for host in hosts]:
            self.assertEqual(self.status("POST", "/containers/create", {"Image": "a", **body}), 400)
        for kind, text in (("text/plain", '{"Image": "a"}'), ("application/json", '{"Image": ')):
            connection = Connection(self.engine.address)
            connection.request("POST", "/containers/create", text, {"Content-Type": kind})
            self.assertEqual(connection.getresponse().status, 400)
            connection.close()
        self.assertEqual(self.must("GET", "/containers/json?all=1"), [])

    def test_a_prefix_of_two_ids_finds_neither(self):
        twins = [{"name": f"twin{end}", "id": "a" * 63 + end} for end in "01"]
        self.serve({"leftovers": {"containers": twins}})
        self.assertEqual(self.status("DELETE", "/containers/aaaa?force=1"), 400)
        self.must("DELETE", "/containers/twin0?force=1")
        self.assertEqual(self.inspect("aaaa")["Name"], "/twin1")

    def test_generated_names_do_not_repeat(self):
        self.serve()
        for _ in range(300):
            self.create("")
        listed = self.must("GET", "/containers/json?all=1")
        self.assertEqual(len({each["Names"][0] for each in listed}), 300)

    def test_events_come_as_they_happen(self):
        self.serve()
        events = self.stream("GET", f"/v1.41/events?{filters(image=['job'], event=['die'])}")
        ending = self.stream(
            "GET", f"/events?until={time.time() + 0.05}&{filters(type=['plugin'])}"
        )
        self.start("other", Cmd=["true"])
        made = self.start("box", Image="job:1", Cmd=["false"], Labels={"a": "b"})
        event = json.loads(events.file.readline())
        self.assertEqual((event["status"], event["id"], event["from"]), ("die", made, "job:1"))
        attributes = {"image": "job:1", "name": "box", "exitCode": "1", "a": "b"}
        self.assertEqual(event["Actor"]["Attributes"], attributes)
        self.assertEqual(ending.rest(), b"")

    def test_a_login_to_a_registry_succeeds(self):
        self.serve()
        self.assertEqual(self.must("POST", "/auth", {})["Status"], "Login Succeeded")


class Files(FakeCase):
    def download(self, path):
        data = self.must("GET", f"/containers/box/archive?path={path}")
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            return {e.name: tar.extractfile(e).read() if e.isfile() else None for e in tar}

    def test_an_images_files_come_from_the_world(self):
        self.serve({"images": [{"name": "app", "files": {"/app/conf": "x=1", "/app/cache/": ""}}]})
        self.create("box", Image="app")
        self.assertEqual(
            self.download("/app"), {"app": None, "app/conf": b"x=1", "app/cache": None}
        )
        self.assertEqual(self.download("/")["./app/conf"], b"x=1")

    def test_content_past_the_limit_is_not_kept(self):
        self.serve()
        self.create("box")
        files = {"fits": b"x" * (16 << 20), "over": b"y"}
        self.must("PUT", "/containers/box/archive?path=/new", tar_of(files))
        self.assertTrue(self.download("/new/fits") == {"fits": files["fits"]})
        self.assertEqual(self.status("HEAD", "/containers/box/archive?path=/new/over"), 200)
        self.assertEqual(self.status("GET", "/containers/box/archive?path=/new/over"), 501)
        self.must("DELETE", "/containers/box")
        self.create("box")
        self.must("PUT", "/containers/box/archive?path=/", tar_of({"over": b"y"}))
        self.assertEqual(self.download("/over"), {"over": b"y"})

    def test_an_entry_cannot_leave_the_folder(self):
        self.serve()
        self.create("box")
        archive = tar_of({"../out": b"x"})
        self.assertEqual(self.status("PUT", "/containers/box/archive?path=/tmp", archive), 500)
        self.assertEqual(self.status("HEAD", "/containers/box/archive?path=/out"), 404)

    def test_an_upload_meets_a_delete_or_is_cut(self):
        self.serve()
        self.create("box")
        archive = tar_of({"file": b"x"})
        cut, whole = uploads = [Connection(self.engine.address) for _ in range(2)]
        for upload in uploads:
            self.addCleanup(upload.close)
            length = {"Content-Length": str(len(archive))}
            upload.request("PUT", "/containers/box/archive?path=/tmp", archive[:2048], length)
        cut.close()
        self.verdict()
        self.assertEqual(self.status("HEAD", "/containers/box/archive?path=/tmp/file"), 404)
        self.must("DELETE", "/containers/box")
        whole.send(archive[2048:])
        self.assertEqual(whole.getresponse().status, 404)


if __name__ == "__main__":
    suite.main()
