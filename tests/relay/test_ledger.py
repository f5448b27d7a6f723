"""What the relay's ledger follows, with a fake for its engine."""

import signal

import suite
from engine import REAL_ADDRESSES
from relayed import OnAnyEngine, Relayed, survivors


class Ledger(OnAnyEngine, Relayed):
    def prune(self, relay):
        for kind in ("containers", "networks", "volumes"):
            relay.must("POST", f"/v1.41/{kind}/prune")

    def test_no_test_can_prune_what_is_taken_for_a_real_engine(self):
        box = self.container(self.engine)
        REAL_ADDRESSES.add(self.engine.address)
        self.addCleanup(REAL_ADDRESSES.remove, self.engine.address)
        for via in (self.engine, self.relay()):
            for path in ("/containers/prune", "/v1.41/containers/%70rune?filters={}"):
                self.assertRaisesRegex(AssertionError, "never sent", via.request, "POST", path)
        self.assert_there("containers", box)

    def test_pruning_its_own_is_clean(self):
        relay = self.relay()
        self.container(relay, {"Volumes": {"/a": {}}})
        self.make(relay, "networks")
        self.make(relay, "volumes")
        self.prune(relay)
        result = relay.stop()
        self.assertEqual(result.verdict, "clean", result.text)

    def test_pruning_bystanders_is_wrong(self):
        box = self.inspect(self.container(self.engine))["Id"]
        names = [box, self.make(self.engine, "networks"), self.make(self.engine, "volumes")]
        relay = self.relay()
        self.make(relay, "volumes")
        self.prune(relay)
        run = relay.stop().run
        self.assertEqual(run["verdict"], "wrong")
        self.assertEqual([reason.split()[2] for reason in run["reasons"]], names)

    def test_every_change_to_a_bystander_is_wrong(self):
        network = self.make(self.engine, "networks")
        for path, body, how in (
            ("/containers/{}/kill", None, "killed"),
            ("/containers/{}/restart?t=0", None, "restarted"),
            ("/containers/{}/pause", None, "paused"),
            ("/containers/{}/rename?name=taken-over", None, "renamed"),
            (f"/networks/{network}/connect", "Container", "connected"),
        ):
            with self.subTest(how):
                box = self.container(self.engine, start=True, NetworkMode="")
                relay = self.relay()
                relay.must("POST", path.format(box), body and {body: box})
                run = relay.stop().run
                self.assertEqual(run["verdict"], "wrong")
                self.assertRegex(run["reasons"][0], f"{box} .* {how} it")

    def test_an_auto_remove_container_that_runs_on_leaks(self):
        relay = self.relay()
        box = self.container(relay, start=True, AutoRemove=True)
        self.assertEqual(survivors(relay.stop(signal.SIGINT).run), [("container", box)])

    def test_a_time_out_removes_what_was_made(self):
        before = self.engine.state()
        program = [suite.TEST_BIN / "leaky-careful", "--volumes"]
        _, result = self.start_run(
            "--fault", "exec.create: hang", "--timeout", "1s", "--", *program
        )
        run = result().run
        self.assertEqual(run["verdict"], "hang")
        self.assertIn("container", {each["kind"] for each in run["alive"]})
        self.assertEqual(self.engine.state(), before)

    def test_a_class_leaves_out_what_needs_the_fakes(self):
        _, result = self.start_run("benign-race", "--", suite.TEST_BIN / "leaky-careful")
        result = result()
        self.assertEqual(result.status, 0, result.text)
        self.assertRegex(result.text, "Left out .* the fakes")
        names = [run["name"] for run in result.runs]
        self.assertIn("benign-race/already-gone", names)
        self.assertNotIn("benign-race/removal-in-progress", names)

    def test_explore_finds_a_leak_and_leaves_nothing(self):
        before = self.engine.state()
        program = suite.TEST_BIN / "leaky-retry-overwrites"
        result = suite.reapcheck(
            "explore", "--engine", self.engine.address, "--depth", 1, "--kinds",
            "errors,surprises", "--", program,
        )  # fmt: skip
        self.assertEqual(result.status, 1, result.text)
        self.assertIn("leak", [run["verdict"] for run in result.runs])
        self.assertEqual(self.engine.state(), before)


if __name__ == "__main__":
    suite.main()
