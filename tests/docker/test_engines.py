"""Which engine the fake stands for, and what of Podman the conformance cases cannot reach."""

import json

import suite
from common import FakeCase
from engine import Connection
from waiting import until

PODMAN = {"engine": "podman"}


class Releases(FakeCase):
    def versions(self, world):
        self.serve(world)
        version = self.must("GET", "/version")
        self.assertEqual(self.must("GET", "/info")["ServerVersion"], version["Version"])
        server = self.stream("GET", "/_ping").headers["Server"]
        return [server, *(version[key] for key in ("MinAPIVersion", "ApiVersion", "GitCommit"))]

    def test_the_default_is_the_latest_release(self):
        self.assertEqual(self.versions(None), ["Docker/29.7.2 (linux)", "1.24", "1.56", "6a43e3d"])
        statuses = [self.status("GET", f"/v1.{minor}/_ping") for minor in (23, 24, 56, 57)]
        self.assertEqual(statuses, [400, 200, 200, 400])

    def test_a_world_with_an_api_starts_at_1_40(self):
        found = self.versions({"api": {"max": "1.41"}})
        self.assertEqual(found, ["Docker/20.10.24 (linux)", "1.40", "1.41", "5d6db84"])

    def test_the_shipped_world_is_podman(self):
        world = json.loads((suite.ROOT / "faults" / "worlds" / "podman.json").read_text())
        self.assertEqual(self.versions(world), ["Libpod/5.8.6 (linux)", "1.24", "1.44", ""])

    def test_an_unknown_engine_is_refused(self):
        result = suite.reapcheck("run", "--assume", '{"format":1,"engine":"podmen"}', "--", "true")
        self.assertEqual(result.status, 2)
        self.assertRegex(result.text, "podmen.*podman")


class Podman(FakeCase):
    def survivors(self):
        return [leak["kind"] for leak in self.verdict()["leaks"]]

    def test_its_own_api_is_a_gap(self):
        self.serve(PODMAN)
        self.assertEqual(self.status("GET", "/v5.0.0/libpod/containers/json"), 501)

    def test_the_status_of_a_world_or_a_rule_is_sent_as_it_is(self):
        image = {"name": "private", "missing": True, "pull_error": "no", "pull_status": 403}
        self.serve({**PODMAN, "images": [image]}, "container.delete: fail 409")
        self.assertEqual(self.status("POST", "/images/create?fromImage=private"), 403)
        self.assertEqual(self.status("DELETE", "/containers/any"), 409)

    def ask_to_delete(self, name):
        """Gives the connection of a forced delete, once that waits for the container to stop."""
        connection = Connection(self.engine.address)
        self.addCleanup(connection.close)
        before = self.deletes()
        connection.request("DELETE", f"/containers/{name}?force=1&v=1")
        until(lambda: self.deletes() > before, "the delete to arrive")
        return connection

    def deletes(self):
        return sum(
            each.get("call") == "container.delete"
            for each in self.must("GET", "/_reapcheck/trace")["trace"]
        )

    def test_forced_deletes_wait_for_the_exit(self):
        self.serve(PODMAN)
        self.start("box", Cmd=["sleep", "600"], StopTimeout=600, Volumes={"/v": {}})
        waiting = [self.ask_to_delete("box") for _ in range(2)]
        self.assertEqual(self.state("box"), "running 0")
        self.must("POST", "/containers/box/kill")
        self.assertEqual([each.getresponse().status for each in waiting], [204, 204])
        self.assertEqual((self.state("box"), self.volumes()), ("gone", []))

    def test_a_forced_delete_goes_on_after_its_client_has_left(self):
        self.serve(PODMAN)
        self.start("box", Cmd=["sleep", "600"], StopTimeout=600)
        self.ask_to_delete("box").close()
        self.assertEqual(self.survivors(), [])

    def test_auto_remove_leaves_the_owner_of_a_namespace(self):
        self.serve(PODMAN)
        self.start("owner", {"AutoRemove": True})
        self.create("guest", {"NetworkMode": "container:owner"})
        self.must("POST", "/containers/owner/kill")
        self.assertEqual(self.settled("owner"), "exited 137")

    def test_a_failed_steps_container_survives_unseen(self):
        self.serve(PODMAN)
        dockerfile = "FROM busybox\nVOLUME /v\nRUN false"
        self.assertTrue(self.engine.build(dockerfile, "forcerm=1").error)
        self.assertEqual(self.survivors(), [])
        self.assertTrue(self.engine.build(dockerfile).error)
        self.assertEqual(self.must("GET", "/containers/json?all=1"), [])
        self.must("POST", "/containers/prune")
        self.assertEqual(self.survivors(), ["container"])

    def test_a_network_that_is_deleted_under_a_bystander_is_wrong(self):
        other = {"containers": [{"name": "other", "networks": ["net"]}]}
        mine = {"networks": [{"name": "net", "id": "a" * 64}]}
        self.serve({**PODMAN, "bystanders": other, "leftovers": mine})
        self.must("DELETE", f"/networks/{'a' * 64}")
        self.assertEqual(self.verdict()["verdict"], "wrong")


if __name__ == "__main__":
    suite.main()
