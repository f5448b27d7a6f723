"""What the relay's tests share, and the cases that must hold on any engine."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import suite
from engine import unique
from serving import Server
from waiting import until


def survivors(run, fate="leaks"):
    return sorted((each["kind"], each["name"]) for each in run[fate])


class Relayed(unittest.TestCase):
    """`self.engine` is the engine, reached directly: a fake, unless a subclass says otherwise."""

    image = "sandbox:test"

    def setUp(self):
        self.engine = self.enterContext(Server())

    def relay(self, *args, **options):
        return self.enterContext(Server("--engine", self.engine.address, *args, **options))

    def name(self, kind):
        """A name for one of "containers", "networks" or "volumes" that the test clears up."""
        name = unique(kind[:-1])
        self.forget_later(kind, name)
        return name

    def forget_later(self, kind, name):
        """A fake takes its things with it."""

    def spec(self, config=None, **host):
        host = {"NetworkMode": "none", **host}
        # Podman's forced delete would give `sleep`, which ignores SIGTERM, its ten seconds.
        usual = {"Image": self.image, "Cmd": ["sleep", "600"], "StopTimeout": 0}
        return {**usual, "HostConfig": host, **(config or {})}

    def container(self, via, config=None, start=False, **host):
        name = self.name("containers")
        via.must("POST", f"/containers/create?name={name}", self.spec(config, **host))
        if start:
            via.must("POST", f"/containers/{name}/start")
        return name

    def make(self, via, kind, **body):
        name = body.pop("Name", None) or self.name(kind)
        via.must("POST", f"/{kind}/create", {"Name": name, **body})
        return name

    def inspect(self, container):
        return self.engine.must("GET", f"/containers/{container}/json")

    def mounts(self, container):
        return {mount["Destination"]: mount["Name"] for mount in self.inspect(container)["Mounts"]}

    def exists(self, kind, name):
        path = f"/{kind}/{name}" + ("/json" if kind == "containers" else "")
        status = self.engine.request("GET", path)[0]
        self.assertIn(status, (200, 404))
        return status == 200

    def assert_gone(self, kind, *names):
        self.assertEqual([name for name in names if self.exists(kind, name)], [])

    def assert_there(self, kind, *names):
        self.assertEqual([name for name in names if not self.exists(kind, name)], [])

    def creating_program(self, name):
        """A command that creates a container with an anonymous volume, and then never ends."""
        code = (
            "import engine, os, signal\n"
            "engine.Engine(os.environ['DOCKER_HOST']).must('POST', "
            f"'/containers/create?name={name}', {self.spec({'Volumes': {'/a': {}}})!r})\n"
            "signal.pause()"
        )
        return [sys.executable, "-c", code]

    def start_run(self, *args):
        """Starts `reapcheck run` on the engine. The function returned waits for its result."""
        report = Path(self.enterContext(tempfile.TemporaryDirectory()), "report.json")
        process = subprocess.Popen(
            [suite.REAPCHECK, "run", "--json", report, "--engine", self.engine.address, *args],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "PYTHONPATH": str(suite.ROOT / "tests" / "support")},
            text=True,
        )

        def result():
            text = process.communicate(timeout=suite.DEADLINE)[0]
            return suite.Result(process.returncode, text, json.loads(report.read_text()))

        self.addCleanup(process.wait, suite.DEADLINE)
        self.addCleanup(process.terminate)
        return process, result


class OnAnyEngine:
    """Mixed into a Relayed. Nothing here lists or prunes, so the engine may be in use."""

    def test_a_whole_life_is_clean(self):
        relay = self.relay()
        network, volume = self.make(relay, "networks"), self.make(relay, "volumes")
        box = self.container(
            relay, {"Volumes": {"/a": {}}}, True, Binds=[f"{volume}:/v"], NetworkMode=network
        )
        relay.must("DELETE", f"/containers/{self.inspect(box)['Id'][:12]}?force=1&v=1")
        relay.must("DELETE", f"/networks/{network}")
        relay.must("DELETE", f"/volumes/{volume}")
        result = relay.stop()
        self.assertEqual((result.status, result.verdict), (0, "clean"), result.text)
        lives = sorted((life["kind"], "gone_ms" in life) for life in result.run["resources"])
        self.assertEqual(lives, [(k, True) for k in ("container", "network", "volume", "volume")])
        self.assertEqual(sum(entry["type"] == "call" for entry in result.run["trace"]), 7)

    def test_exactly_what_the_program_made_is_reported_and_removed(self):
        old_bound, old_created = (self.make(self.engine, "volumes") for _ in range(2))
        donor = self.container(self.engine, {"Volumes": {"/shared": {}}})
        relay = self.relay()
        bound, mounted = self.name("volumes"), self.name("volumes")
        network, created = self.make(relay, "networks"), self.make(relay, "volumes")
        nameless = relay.must("POST", "/volumes/create", {})["Name"]
        self.make(relay, "volumes", Name=old_created)
        box = self.container(
            relay,
            {"Volumes": {"/anonymous": {}}},
            True,
            Binds=[f"{bound}:/bound", f"{old_bound}:/old:ro"],
            Mounts=[{"Type": "volume", "Source": mounted, "Target": "/mounted"}],
            VolumesFrom=[f"{donor}:ro"],
            NetworkMode=network,
        )
        mounts = self.mounts(box)
        late = {kind: self.make(self.engine, kind) for kind in ("networks", "volumes")}
        late["containers"] = self.container(self.engine)
        own = [bound, mounted, created, nameless, mounts["/anonymous"]]
        result = relay.stop()
        self.assertEqual((result.status, result.verdict), (1, "leak"), result.text)
        expected = [("container", box), ("network", network), *(("volume", v) for v in own)]
        self.assertEqual(survivors(result.run), sorted(expected))
        leaks = {leak["name"]: leak for leak in result.run["leaks"]}
        self.assertEqual(leaks[box]["detail"], "running")
        self.assertEqual(leaks[bound]["made_by"]["call"], "container.create")
        anonymous = {name for name, leak in leaks.items() if leak.get("detail") == "anonymous"}
        self.assertEqual(anonymous, {nameless, mounts["/anonymous"]})
        self.assert_gone("containers", box)
        self.assert_gone("networks", network)
        self.assert_gone("volumes", *own)
        self.assert_there("volumes", old_bound, old_created, mounts["/shared"])
        for kind, name in late.items():
            self.assert_there(kind, name)

    def test_an_old_anonymous_volume_mounted_by_name_is_spared(self):
        old = self.engine.must("POST", "/volumes/create", {})["Name"]
        self.forget_later("volumes", old)
        relay = self.relay()
        box = self.container(relay, binds=[f"{old}:/old"])
        self.assertEqual(self.mounts(box), {"/old": old})
        result = relay.stop()
        self.assertEqual((result.status, survivors(result.run)), (1, [("container", box)]))
        self.assert_there("volumes", old)

    def test_a_lost_reply_is_still_followed(self):
        relay = self.relay("--fault", "*.create: apply, drop")
        box, network, volume = (self.name(k) for k in ("containers", "networks", "volumes"))
        for path, body in (
            (f"/containers/create?name={box}", self.spec()),
            ("/networks/create", {"Name": network}),
            ("/volumes/create", {"Name": volume}),
        ):
            self.assertRaises(OSError, relay.request, "POST", path, body)
        expected = [("container", box), ("network", network), ("volume", volume)]
        self.assertEqual(survivors(relay.stop().run), expected)
        for kind, name in expected:
            self.assert_gone(f"{kind}s", name)

    def test_a_create_whose_client_left_at_once_is_followed(self):
        relay = self.relay()
        box = self.name("containers")
        relay.send("POST", f"/containers/create?name={box}", self.spec()).close()
        self.assertEqual(survivors(relay.stop().run), [("container", box)])
        self.assert_gone("containers", box)

    def test_a_delete_without_v_leaves_the_anonymous_volume(self):
        relay = self.relay()
        box = self.container(relay, {"Volumes": {"/a": {}}})
        volume = self.mounts(box)["/a"]
        relay.must("DELETE", f"/containers/{box}")
        self.assertEqual(survivors(relay.stop().run), [("volume", volume)])
        self.assert_gone("volumes", volume)

    def test_auto_remove_counts_once_the_container_has_stopped(self):
        relay = self.relay()
        self.container(relay, {"Cmd": ["true"], "Volumes": {"/a": {}}}, True, AutoRemove=True)
        killed = self.container(relay, start=True, AutoRemove=True)
        relay.must("POST", f"/containers/{killed}/kill")
        self.assertEqual(relay.verdict()["verdict"], "clean")
        unstarted = self.container(relay, AutoRemove=True)
        self.assertEqual(survivors(relay.stop().run), [("container", unstarted)])

    def test_a_rename_is_followed_and_the_old_name_is_not(self):
        relay = self.relay("--fault", "container.delete: fail 500")
        old, new = self.container(relay), self.name("containers")
        relay.must("POST", f"/containers/{old}/rename?name={new}")
        self.engine.must("POST", f"/containers/create?name={old}", self.spec())
        self.assertEqual(relay.request("DELETE", f"/containers/{new}?force=1")[0], 500)
        result = relay.stop()
        self.assertEqual(survivors(result.run, "blocked"), [("container", new)], result.text)
        self.assert_gone("containers", new)
        self.assert_there("containers", old)

    def test_a_volume_that_another_made_anew_under_the_same_name_is_spared(self):
        relay = self.relay()
        volume = self.make(relay, "volumes")
        self.engine.must("DELETE", f"/volumes/{volume}")
        self.make(self.engine, "volumes", Name=volume)
        until(lambda: relay.verdict()["verdict"] == "clean", "the volume struck off")
        self.assertEqual(relay.stop().status, 0)
        self.assert_there("volumes", volume)

    def test_a_volume_that_the_program_makes_anew_is_its_own(self):
        volume = self.make(self.engine, "volumes")
        relay = self.relay()
        for _ in range(3):
            relay.must("DELETE", f"/volumes/{volume}")
            self.make(relay, "volumes", Name=volume)
        self.assertEqual(survivors(relay.stop().run), [("volume", volume)])
        self.assert_gone("volumes", volume)

    def test_touching_a_bystander_is_wrong(self):
        box = self.container(self.engine, start=True)
        network, volume = self.make(self.engine, "networks"), self.make(self.engine, "volumes")
        relay = self.relay()
        relay.must("GET", f"/containers/{box}/json")
        self.assertEqual(relay.request("POST", f"/containers/{box}/start")[0], 304)
        refusal = 500 if self.engine.is_podman() else 409
        self.assertEqual(relay.request("DELETE", f"/containers/{box}")[0], refusal)
        relay.must("DELETE", f"/volumes/{unique('absent')}?force=1")
        self.assertEqual(relay.verdict()["verdict"], "unreached")
        for method, path, said in (
            ("POST", f"/containers/{box}/stop?t=0", f"container {box} .* stopped it"),
            ("DELETE", f"/containers/{box}", f"container {box} .* removed it"),
            ("DELETE", f"/networks/{network}", f"network {network} .* removed it"),
            ("DELETE", f"/volumes/{volume}", f"volume {volume} .* removed it"),
        ):
            relay.must(method, path)
            run = relay.verdict()
            self.assertEqual(run["verdict"], "wrong")
            self.assertRegex("\n".join(run["reasons"]), said)

    def test_a_step_disturbs_only_the_programs_own_containers(self):
        other = self.container(self.engine, start=True)
        relay = self.relay()
        first, second = (self.container(relay, {"Volumes": {"/a": {}}}, True) for _ in range(2))
        made = relay.must("POST", f"/containers/{second}/exec", {"Cmd": ["true"]})
        relay.rules("container.inspect: container vanish", "exec.inspect: container exit 137")
        self.assertEqual(relay.request("GET", f"/containers/{first}/json")[0], 404)
        self.assertEqual(relay.request("GET", f"/containers/{first}/json")[0], 404)
        self.assertTrue(relay.must("GET", f"/containers/{other}/json")["State"]["Running"])
        relay.request("GET", f"/exec/{made['Id']}/json")
        self.assertEqual(self.inspect(second)["State"]["ExitCode"], 137)
        expected = [("container", second), ("volume", self.mounts(second)["/a"])]
        self.assertEqual(survivors(relay.stop().run), expected)

    def test_replies_can_be_edited(self):
        relay = self.relay()
        bindings = {"80/tcp": [{"HostIp": "127.0.0.1"}]}
        box = self.container(
            relay, {"ExposedPorts": {"80/tcp": {}}}, True, PortBindings=bindings, NetworkMode=""
        )
        relay.rules('container.inspect@1: ports none, patch {"Name": "/patched"}')
        edited, plain = (relay.must("GET", f"/containers/{box}/json") for _ in range(2))
        self.assertEqual((edited["NetworkSettings"]["Ports"], edited["Name"]), ({}, "/patched"))
        self.assertEqual(list(plain["NetworkSettings"]["Ports"]), ["80/tcp"])
        self.assertEqual(survivors(relay.stop().run), [("container", box)])

    def test_an_outage_cuts_only_the_relay(self):
        relay = self.relay("--fault", "system.ping: outage 1h")
        box = self.container(relay, start=True)
        self.assertRaises(OSError, relay.request, "GET", "/_ping")
        self.assertRaises(OSError, relay.request, "GET", "/version")
        self.assertTrue(self.inspect(box)["State"]["Running"])
        self.assertEqual(relay.stop().status, 1)
        self.assert_gone("containers", box)

    def test_a_blocked_container_blocks_what_it_holds_and_labels_allow(self):
        relay = self.relay("--fault", "container.delete: fail", "--allow", "volume:cache=yes")
        network, bound = self.make(relay, "networks"), self.name("volumes")
        cache = self.make(relay, "volumes", Labels={"cache": "yes"})
        box = self.container(relay, start=True, NetworkMode=network, Binds=[f"{bound}:/b"])
        relay.request("DELETE", f"/containers/{box}?force=1")
        run = relay.stop().run
        self.assertEqual(run["verdict"], "blocked")
        expected = [("container", box), ("network", network), ("volume", bound)]
        self.assertEqual(survivors(run, "blocked"), expected)
        self.assertEqual(survivors(run, "allowed"), [("volume", cache)])
        self.assert_gone("volumes", cache, bound)

    def test_keep_leaves_the_survivors(self):
        relay = self.relay("--keep")
        box = self.container(relay)
        self.assertEqual(relay.stop().verdict, "leak")
        self.assert_there("containers", box)

    def test_a_reset_removes_what_was_made(self):
        relay = self.relay()
        first = self.container(relay)
        relay.control("POST", "reset")
        self.assert_gone("containers", first)
        second = self.container(relay)
        self.assertEqual(survivors(relay.stop().run), [("container", second)])

    def test_a_volume_that_another_has_come_to_use_is_left_and_named(self):
        relay = self.relay("--allow", "volume")
        volume = self.make(relay, "volumes")
        other = self.container(self.engine, Binds=[f"{volume}:/v"])
        result = relay.stop()
        self.assertEqual((result.status, result.verdict), (2, "unreached"))
        self.assertRegex(result.run["error"], f"status 409.*left on the engine: volume {volume}$")
        self.assertIn(volume, result.text)
        self.assertEqual(self.mounts(other), {"/v": volume})

    def test_ctrl_c_removes_what_was_made(self):
        box = self.name("containers")
        process, result = self.start_run("--", *self.creating_program(box))
        until(lambda: self.exists("containers", box), "the container")
        volume = self.mounts(box)["/a"]
        process.send_signal(signal.SIGINT)
        self.assertEqual(result().status, -signal.SIGINT)
        self.assert_gone("containers", box)
        self.assert_gone("volumes", volume)
