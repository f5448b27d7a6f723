"""An engine that is absent, refuses us or goes away; and rules that cannot work on one."""

import os
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import suite
from relayed import Relayed, survivors
from waiting import until

IMPATIENT = {**os.environ, "REAPCHECK_ENGINE_TIMEOUT": "1s"}


class AtTheStart(Relayed):
    def refused(self, said, *args, address=None, commands=("run",), **options):
        mark = Path(self.enterContext(tempfile.TemporaryDirectory()), "ran")
        for command in commands:
            program = [] if command == "serve" else ["--", "touch", mark]
            engine = ["--engine", address or self.engine.address]
            result = suite.reapcheck(command, *engine, *args, *program, **options)
            self.assertEqual((result.status, result.runs), (2, []), result.text)
            self.assertRegex(result.text, said)
        self.assertFalse(mark.exists())

    def test_an_absent_engine(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "gone.sock")
        said = f"cannot reach the engine at unix://{path}: "
        everywhere = ("run", "explore", "serve")
        self.refused(said + "No such file", address=f"unix://{path}", commands=everywhere)
        with socket.socket(socket.AF_UNIX) as stale:
            stale.bind(str(path))
        self.refused(said + r"Connection refused \(is it running", address=f"unix://{path}")

    def test_a_socket_that_we_may_not_open(self):
        self.engine.path.chmod(0)
        self.addCleanup(self.engine.path.chmod, 0o600)
        # Root needs a capability to pass over a file's mode, and this takes it away.
        plain = ["setpriv", "--bounding-set", "-dac_override", "--inh-caps", "-dac_override"]
        command = [suite.REAPCHECK, "run", "--engine", self.engine.address, "--", "true"]
        done = subprocess.run(
            (plain if os.getuid() == 0 else []) + command,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 2)
        self.assertIn("Permission denied (this user may not open its socket)", done.stderr)

    def test_an_engine_that_answers_badly(self):
        for steps, said in (
            ("fail 403 'not you'", "refused GET /version with status 403: not you"),
            ("drop close", "went away"),
            ("drop truncate", "went away"),
            ("drop garbage", "does not answer in HTTP"),
            ('patch {"ApiVersion": null}', "is not a Docker engine"),
            ("hang", "did not answer GET /version within 1s"),
        ):
            with self.subTest(steps):
                self.engine.control("DELETE", "rules")
                self.engine.rules(f"system.version: {steps}")
                self.refused(said, env=IMPATIENT if steps == "hang" else None)

    def test_bad_addresses_and_settings(self):
        for address in ("docker.sock", "unix://docker.sock", "fd://"):
            self.refused("--engine takes unix:///PATH", address=address)
        self.refused("too long", address=f"{self.engine.address}{'x' * 200}")
        self.refused("must be a time", env={**os.environ, "REAPCHECK_ENGINE_TIMEOUT": "soon"})
        self.refused("--world describes the fake", "--world", "strix")
        self.refused("its world describes the fake", "bystander/same-image")

    def test_rules_that_cannot_work(self):
        for rule, why in (
            ("container.start: container dead", "only be killed"),
            ("container.delete: container removing", "only be killed"),
            ("container.inspect: container exit 1", "only be killed"),
            ("container.inspect: ports split", "second port"),
            ("container.delete: outage 1s restart, fail", "never restarts"),
        ):
            with self.subTest(rule):
                self.refused(f"cannot work with --engine: .*{why}", "--fault", rule)
        self.refused("engine-restarts: the rule .* cannot work", "orphan/engine-restarts")

    def test_such_rules_are_refused_by_the_control_api_too(self):
        relay = self.relay()
        status, reply = relay.request("POST", "/_reapcheck/rules", {"rules": "*: ports split"})
        self.assertEqual(status, 400)
        self.assertIn("cannot work with --engine", reply["message"])
        relay.rules("*: delay 1ms", "container.delete: wait *")


class MidRun(Relayed):
    def assert_error(self, result, said):
        self.assertEqual(result.status, 2, result.text)
        self.assertNotIn(result.verdict, ("clean", "blocked"))
        self.assertRegex(result.run["error"], said)
        self.assertIn(result.run["error"][:40], result.text)

    def test_an_engine_that_dies_after_a_clean_life(self):
        relay = self.relay()
        relay.must("DELETE", f"/containers/{self.container(relay)}")
        self.assertEqual(relay.verdict()["verdict"], "clean")
        self.engine.stop()
        self.assertRaises(OSError, relay.request, "GET", "/_ping")
        self.assertRaises(OSError, relay.request, "POST", "/containers/create", self.spec())
        self.assertEqual(relay.verdict()["verdict"], "unreached")
        self.assert_error(relay.stop(), "the engine at unix://.* went away")

    def test_what_a_dead_engine_still_has_is_named(self):
        relay = self.relay()
        box = self.container(relay)
        for _ in range(21):
            self.make(relay, "networks")
        self.engine.stop()
        said = f"went away.*; left on the engine: container {box}, network .* and 2 more$"
        self.assert_error(relay.stop(), said)

    def test_an_engine_that_comes_back_is_cleared_but_for_named_volumes(self):
        relay = self.relay()
        box = self.container(relay, {"Volumes": {"/a": {}}}, Binds=["named:/n"])
        anonymous = self.mounts(box)["/a"]
        self.engine.rules("system.info: outage 50ms")
        self.assertRaises(OSError, self.engine.request, "GET", "/info")

        def is_back():
            with socket.socket(socket.AF_UNIX) as probe:
                return probe.connect_ex(str(self.engine.path)) == 0

        until(is_back, "the engine again")
        self.assert_error(relay.stop(), "went away.*; left on the engine: volume named$")
        self.assert_gone("containers", box)
        self.assert_gone("volumes", anonymous)
        self.assert_there("volumes", "named")

    def test_under_run(self):
        self.engine.rules("exec.start: outage 1h")
        _, result = self.start_run("--", suite.TEST_BIN / "leaky-careful")
        self.assert_error(result(), "went away.*left on the engine: container leaky-")

    def test_what_ctrl_c_could_not_remove_is_named(self):
        self.engine.rules("container.delete: fail 403 'no'")
        process, result = self.start_run("--", *self.creating_program("stuck"))
        until(lambda: self.exists("containers", "stuck"), "the container")
        process.send_signal(signal.SIGINT)
        self.assertRegex(result().text, "status 403: no; left on the engine: container stuck")

    def test_refusals_of_the_relays_own_questions(self):
        for call in ("system.events", "system.ping", "network.inspect"):
            with self.subTest(call):
                self.engine.control("DELETE", "rules")
                self.engine.rules(f"{call}: fail 403")
                relay = self.relay("--allow", "network")
                network = self.make(relay, "networks")
                self.assert_error(relay.stop(), "refused GET /.* with status 403")
                self.assertNotIn(network, str(self.engine.state()))

    def test_a_create_with_no_answer_is_said_to_be_unknown(self):
        for steps, said in (("drop", "went away"), ("hang", "did not answer within 1s")):
            with self.subTest(steps):
                self.engine.control("DELETE", "rules")
                self.engine.rules(f"container.create: apply, {steps}")
                relay = self.relay(env=IMPATIENT if steps == "hang" else None)
                relay.send("POST", f"/containers/create?name={steps}", self.spec()).close()
                self.assert_error(relay.stop(), f"{said}.*container.create. made is unknown")
                self.assert_there("containers", steps)

    def test_a_failed_create_keeps_the_container_in_doubt_and_claims_its_volume(self):
        self.engine.rules("container.create@1: fail", "*.create@2+: apply, fail")
        relay = self.relay()
        create = ("POST", "/containers/create?name=bx", self.spec(Binds=["implicit:/i"]))
        self.assertEqual(relay.request(*create)[0], 500)
        self.assertNotIn("error", relay.verdict())
        self.assertEqual(relay.request(*create)[0], 500)
        self.assertEqual(relay.request("POST", "/volumes/create", {"Name": "explicit"})[0], 500)
        result = relay.stop()
        self.assert_error(result, "may be someone else's, so it was not removed")
        self.assertEqual(survivors(result.run), [("volume", "explicit"), ("volume", "implicit")])
        self.assert_there("containers", "bx")

    def test_a_volume_that_could_not_be_looked_up_is_kept(self):
        self.make(self.engine, "volumes", Name="precious")
        self.engine.rules("volume.inspect@1: fail 500 'plugin is down'")
        relay = self.relay()
        self.container(relay, Binds=["precious:/p"])
        self.assert_error(relay.stop(), "cannot tell whether .* volume precious.*plugin is down")
        self.assert_there("volumes", "precious")

    def test_volumes_from_a_container_that_could_not_be_looked_up_are_kept(self):
        donor = self.container(self.engine, {"Volumes": {"/a": {}}})
        shared = self.mounts(donor)["/a"]
        self.engine.rules("container.inspect@1: fail")
        relay = self.relay()
        self.container(relay, VolumesFrom=[donor])
        self.engine.must("DELETE", f"/containers/{donor}")
        self.assert_error(relay.stop(), f"cannot tell whether .* volume {shared}")
        self.assert_there("volumes", shared)

    def test_a_container_that_could_not_be_inspected_is_still_removed(self):
        self.engine.rules("container.inspect@1: fail")
        relay = self.relay()
        box = self.container(relay)
        self.assert_error(relay.stop(), "anonymous volumes .* are unknown")
        self.assert_gone("containers", box)

    def test_an_answer_with_no_id(self):
        self.engine.rules('network.create: patch {"Id": null}')
        relay = self.relay()
        self.make(relay, "networks")
        self.assert_error(relay.stop(), "does not say what it made")

    def test_a_removal_of_something_that_could_not_be_looked_up(self):
        box = self.container(self.engine)
        self.engine.rules("container.inspect: fail")
        relay = self.relay()
        relay.must("DELETE", f"/containers/{box}")
        self.assert_error(relay.stop(), "cannot tell whose container call #1 removed")

    def test_a_step_that_the_engine_refuses(self):
        self.engine.rules("container.kill: fail 403")
        relay = self.relay("--fault", "container.start: apply, container exit 137")
        self.container(relay, start=True)
        self.assert_error(relay.stop(), '"container" step failed: .* status 403')


if __name__ == "__main__":
    suite.main()
