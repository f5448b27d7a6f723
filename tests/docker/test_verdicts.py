"""What the fake tells the ledger: survivors, bystanders, faults and calls that it lacks."""

import sys

import suite
from common import FakeCase, filters
from engine import Connection
from waiting import until

sys.path.append(str(suite.ROOT / "tests" / "conformance"))
from engines import world_for  # noqa: E402
from sequences import steps_of  # noqa: E402
from steps import Session  # noqa: E402

NEIGHBOURS = {
    "containers": [
        {"name": "web", "networks": ["shared", "bridge"], "volumes": ["data:/data", "/cache"]},
        {"name": "frozen", "state": "paused", "command": ["true"], "auto_remove": True},
        {"name": "done", "state": "exited", "exit": 3, "labels": {"team": "other"}},
        {"name": "fresh", "state": "created", "image": "gone:1"},
        {"name": "stuck", "state": "dead"},
    ],
    "networks": [{"name": "shared"}, {"name": "idle", "id": "b" * 64}],
    "volumes": [{"name": "spare", "labels": {"team": "other"}}],
}


class Survivors(FakeCase):
    def test_the_leaks_are_exactly_what_the_engine_holds(self):
        self.compare_leaks({}, range(1000, 1100))

    def test_the_leaks_are_exactly_what_podman_holds(self):
        self.compare_leaks({"engine": "podman"}, range(1000, 1040))

    def compare_leaks(self, release, seeds):
        images = {name: name for name in ("image", "rich", "broken")}
        self.serve(world_for(images, release))
        kinds = set()
        for seed in seeds:
            session = Session(self.engine, images, True)
            for step in steps_of(seed):
                session.step(step)
            leaks = {(leak["kind"], leak["id"]) for leak in self.verdict()["leaks"]}
            held = {tuple(line.split()[:2]) for line in self.engine.state() if "reapcheck" in line}
            held |= {("volume", name) for name in self.volumes()}
            self.assertEqual(leaks, held, f"seed {seed}")
            kinds |= {kind for kind, _ in leaks}
            self.must("POST", "/_reapcheck/reset")
        self.assertEqual(kinds, {"container", "network", "volume"})

    def test_a_stop_under_way_lands_before_the_verdict(self):
        self.serve()
        for name, seconds in (("bounded", 600), ("endless", -1)):
            self.start(name, {"AutoRemove": True}, Cmd=["sleep", "infinity"])
            events = self.stream("GET", "/events")
            connection = Connection(self.engine.address)
            connection.request("POST", f"/containers/{name}/stop?t={seconds}")
            connection.close()
            self.assertIn(b'"kill"', events.file.readline())
            events.close()
        self.assertEqual(self.state("bounded"), "running 0")
        self.assertEqual([leak["name"] for leak in self.verdict()["leaks"]], ["endless"])

    def test_leftovers_leak(self):
        self.serve({"leftovers": NEIGHBOURS})
        self.assertEqual(len(self.verdict()["leaks"]), 5 + 2 + 3)

    def test_a_call_that_the_fake_lacks_is_named(self):
        self.serve()
        for method, path in (("GET", "/swarm"), ("POST", "/images/create?fromSrc=http://x.test")):
            self.assertEqual(self.status(method, path), 501)
        run = self.verdict()
        self.assertEqual(run["verdict"], "unreached")
        self.assertRegex(str(run["unsupported"]), "GET /swarm.*importing an image")

    def test_a_pattern_that_cannot_be_decided_is_named(self):
        name = "y" * 40 + "-z"
        for path in ("/containers/json?all=1&", "/networks?", "/volumes?"):
            for pattern in ("^(y+)+$", "[:y:]"):
                with self.subTest(path=path, pattern=pattern):
                    self.serve({"bystanders": {kind: [{"name": name}] for kind in NEIGHBOURS}})
                    self.assertEqual(self.status("GET", path + filters(name=[pattern])), 501)
                    run = self.verdict()
                    self.assertEqual(run["verdict"], "unreached")
                    self.assertIn(pattern, str(run["unsupported"]))


class Bystanders(FakeCase):
    def setUp(self):
        self.serve({"bystanders": NEIGHBOURS, "images": [{"name": "gone", "missing": True}]})

    def test_they_are_as_the_world_says(self):
        states = [self.state(each["name"]) for each in NEIGHBOURS["containers"]]
        self.assertEqual(states, ["running 0", "paused 0", "exited 3", "created 0", "dead 0"])
        web = self.inspect("web")
        self.assertEqual(list(web["NetworkSettings"]["Networks"]), ["shared", "bridge"])
        self.assertEqual([mount["Destination"] for mount in web["Mounts"]], ["/data", "/cache"])
        self.assertEqual(self.must("GET", "/networks/bbbb")["Name"], "idle")
        self.assertEqual(self.must("GET", "/volumes/spare")["Labels"], {"team": "other"})
        statuses = [
            each["Status"].split()[0] for each in self.must("GET", "/containers/json?all=1")
        ]
        self.assertEqual(statuses, ["Dead", "Created", "Exited", "Up", "Up"])

    def test_using_them_and_being_refused_is_clean(self):
        self.start("own", {"NetworkMode": "idle", "Binds": ["spare:/v"], "VolumesFrom": ["web"]})
        self.execute("web", "true")
        self.assertEqual(self.status("DELETE", "/containers/web"), 409)
        self.assertEqual(self.status("POST", "/containers/done/stop"), 304)
        self.must("DELETE", "/containers/own?force=1&v=1")
        self.assertEqual(self.verdict()["verdict"], "clean")

    def test_every_change_is_wrong(self):
        verbs = "stop kill restart pause rename?name=mine".split()
        calls = [("POST", f"/containers/web/{verb}", None) for verb in verbs]
        calls += [("POST", f"/{kind}/prune", None) for kind in ("containers", "networks")]
        calls += [
            ("POST", "/containers/frozen/unpause", None),
            ("POST", "/containers/fresh/start", None),
            ("POST", "/containers/done/restart", None),
            ("PUT", "/containers/web/archive?path=/tmp", bytes(1024)),
            ("DELETE", "/containers/done", None),
            ("POST", "/networks/idle/connect", {"Container": "web"}),
            ("POST", "/networks/shared/disconnect", {"Container": "web"}),
            ("DELETE", "/networks/idle", None),
            ("DELETE", "/volumes/spare", None),
            ("POST", "/v1.41/volumes/prune", None),
        ]
        for call in calls:
            self.must(*call)
            self.assertEqual(self.verdict()["verdict"], "wrong", call)
            self.must("POST", "/_reapcheck/reset")


class ContainerSteps(FakeCase):
    def after_step(self, step, host=None):
        self.serve(None, f"container.start@1: apply, container {step}")
        self.start("box", host, Volumes={"/v": {}})

    def test_exit(self):
        self.after_step("exit 7")
        self.assertEqual(self.state("box"), "exited 7")

    def test_exit_with_auto_remove(self):
        self.after_step("exit 7", {"AutoRemove": True})
        self.assertEqual((self.state("box"), self.volumes()), ("gone", []))

    def test_vanish(self):
        self.after_step("vanish", {"Binds": ["named:/n"]})
        self.assertEqual((self.state("box"), self.volumes()), ("gone", ["named"]))

    def test_dead_yields_only_to_force(self):
        self.after_step("dead", {"AutoRemove": True})
        for call in ("start", "restart", "kill"):
            self.assertEqual(self.status("POST", f"/containers/box/{call}"), 409)
        self.assertEqual(self.status("DELETE", "/containers/box"), 500)
        self.must("POST", "/containers/prune")
        self.assertEqual(self.state("box"), "dead 137")
        self.assertEqual(self.status("DELETE", "/containers/box?force=1"), 204)

    def test_removing(self):
        self.after_step("removing")
        statuses = [self.status("DELETE", "/containers/box?force=1") for _ in range(2)]
        self.assertEqual((statuses, self.volumes()), ([409, 404], []))

    def test_a_step_on_an_exec_finds_its_container(self):
        self.serve(None, "exec.start: container exit 1")
        self.start("box")
        self.assertEqual(self.exec_start("box", "true")[1].status, 404)
        self.assertEqual(self.state("box"), "exited 1")

    def test_a_restart_of_the_engine(self):
        self.serve(None, "system.info@1: outage 10ms restart")
        self.start("plain")
        self.start("passing", {"AutoRemove": True})
        for policy in ("always", "unless-stopped"):
            self.start(policy, {"RestartPolicy": {"Name": policy}})
            self.start(f"{policy}-stopped", {"RestartPolicy": {"Name": policy}})
            self.must("POST", f"/containers/{policy}-stopped/stop")

        def answers():
            try:
                return self.status("GET", "/info") == 200
            except OSError:
                return False

        until(answers, "the engine")
        states = {c["Names"][0][1:]: c["State"] for c in self.must("GET", "/containers/json?all=1")}
        running = dict.fromkeys(["always", "always-stopped", "unless-stopped"], "running")
        self.assertEqual(states, {"plain": "exited", "unless-stopped-stopped": "exited", **running})

    def test_a_reset_ends_every_open_call(self):
        self.serve({"images": [{"name": "slow", "missing": True, "pull_time": "1h"}]})
        self.start("box")
        streams = [
            self.exec_start("box", "sleep", "600")[1],
            self.stream("POST", "/containers/box/wait"),
            self.stream("GET", "/containers/box/logs?stdout=1&follow=1"),
            self.stream("GET", "/events"),
            self.stream("POST", "/images/create?fromImage=slow"),
        ]
        self.must("POST", "/_reapcheck/reset")
        for stream in streams:
            while stream.socket.recv(65536):
                pass
        self.assertEqual(self.state("box"), "gone")


if __name__ == "__main__":
    suite.main()
