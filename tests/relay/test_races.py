"""Calls that are still under way in the engine. Its gates hold them there."""

import signal
from contextlib import closing

import suite
from relayed import Relayed, survivors
from waiting import until


class Races(Relayed):
    def in_flight(self, relay, call, steps, method, path, body=None):
        self.engine.rules(f"{call}@1: {steps}")
        connection = self.enterContext(closing(relay.send(method, path, body)))
        self.engine.parked(call)
        return connection

    def go(self):
        self.engine.control("POST", "events/go")

    def calls(self, name):
        trace = self.engine.control("GET", "trace")["trace"]
        return [entry for entry in trace if entry.get("call") == name]

    def test_ctrl_c_waits_for_a_create_in_flight(self):
        before = self.engine.state()
        self.engine.rules("container.create: wait event:go")
        process, result = self.start_run("--", *self.creating_program("late"))
        self.engine.parked("container.create")
        process.send_signal(signal.SIGINT)
        self.engine.control("DELETE", "rules")
        self.assertEqual(self.engine.request("GET", "/_reapcheck/events/no?timeout=200ms")[0], 408)
        self.assertIsNone(process.poll())
        self.go()
        self.assertEqual(result().status, -signal.SIGINT)
        self.assertEqual(self.calls("container.create")[0]["status"], 201)
        self.assertEqual(self.engine.state(), before)

    def test_a_reset_waits_for_a_create_and_for_nothing_else(self):
        before = self.engine.state()
        relay = self.relay()
        box = self.container(relay, start=True)
        self.in_flight(relay, "container.stop", "hang", "POST", f"/containers/{box}/stop")
        create = self.in_flight(
            relay, "volume.create", "wait event:go", "POST", "/volumes/create", {"Name": "late"}
        )
        with closing(relay.send("POST", "/_reapcheck/reset")) as reset:
            self.assertRaises(OSError, create.getresponse)
            self.go()
            self.assertEqual(reset.getresponse().status, 200)
        self.assertEqual(self.engine.state(), before)

    def test_a_create_that_was_not_sent_yet_never_is(self):
        relay = self.relay()
        self.in_flight(relay, "volume.inspect", "hang", "POST", "/volumes/create", {"Name": "no"})
        relay.control("POST", "reset")
        self.assertEqual(self.calls("volume.create"), [])

    def test_the_verdict_waits_for_a_delete_whose_client_left(self):
        relay = self.relay()
        box = self.container(relay)
        self.engine.rules("container.delete: delay 200ms, abandon")
        relay.send("DELETE", f"/containers/{box}").close()
        self.assertEqual(relay.stop().verdict, "clean")

    def test_a_delete_that_overtakes_its_creates_answer_touches_no_bystander(self):
        relay = self.relay()
        spec = self.spec({"Volumes": {"/a": {}}})
        steps = "apply, wait container.inspect, delay 100ms"
        self.in_flight(relay, "container.create", steps, "POST", "/containers/create?name=bx", spec)
        relay.must("DELETE", "/containers/bx")
        run = relay.stop().run
        self.assertEqual([leak["detail"] for leak in run["leaks"]], ["anonymous"])
        self.assertEqual(len(run["reasons"]), 1, run["reasons"])

    def test_a_delete_that_overtakes_the_create_itself_misses(self):
        relay = self.relay()
        path = "/containers/create?name=bx"
        self.in_flight(relay, "container.create", "wait event:go", "POST", path, self.spec())
        self.assertEqual(relay.request("DELETE", "/containers/bx?force=1")[0], 404)
        self.go()
        self.assertEqual(survivors(relay.stop().run), [("container", "bx")])

    def test_a_prune_that_overtakes_a_creates_answer_touches_no_bystander(self):
        relay = self.relay()
        steps = "apply, wait container.prune, delay 100ms"
        self.in_flight(relay, "container.create", steps, "POST", "/containers/create", self.spec())
        self.assertEqual(len(relay.must("POST", "/containers/prune")["ContainersDeleted"]), 1)
        self.assertEqual(relay.stop().verdict, "clean")

    def test_a_prune_whose_events_come_before_its_answer_touches_no_bystander(self):
        relay = self.relay()
        self.make(relay, "networks")
        self.engine.rules("network.prune: apply, delay 100ms")
        self.assertEqual(len(relay.must("POST", "/networks/prune")["NetworksDeleted"]), 1)
        self.assertEqual(relay.stop().verdict, "clean")

    def test_a_late_event_is_not_taken_for_the_end_of_a_namesake(self):
        self.engine.rules("system.events: apply, wait event:go")
        relay = self.relay()
        self.engine.parked("system.events")
        self.make(relay, "volumes", Name="again")
        relay.must("DELETE", "/volumes/again")
        self.make(relay, "volumes", Name="again")
        self.go()
        self.engine.must("GET", "/_ping")
        self.assertEqual(survivors(relay.stop().run), [("volume", "again")])

    def test_a_volume_that_someone_quicker_made_is_spared(self):
        relay = self.relay()
        body = {"Name": "contested", "Labels": {"mine": "yes"}}
        self.in_flight(relay, "volume.create", "wait event:go", "POST", "/volumes/create", body)
        self.make(self.engine, "volumes", Name="contested")
        self.go()
        self.assertEqual(relay.stop().run["leaks"], [])
        self.assert_there("volumes", "contested")

    def test_the_loser_of_a_name_does_not_claim_the_winners_volume(self):
        relay = self.relay()
        request = ("POST", "/containers/create?name=bx", self.spec(Binds=["data:/data"]))
        create = self.in_flight(relay, "container.create", "wait event:go", *request)
        self.engine.must(*request)
        self.go()
        self.assertEqual(create.getresponse().status, 409)
        self.assertEqual(relay.stop().run["leaks"], [])
        self.assert_there("volumes", "data")

    def test_a_container_that_is_being_removed_is_waited_for(self):
        relay = self.relay()
        box = self.container(relay)
        self.engine.rules(
            'container.inspect@1: patch {"State": {"Status": "removing"}}',
            "container.inspect@2: container vanish",
        )
        self.assertEqual(relay.stop().verdict, "clean")
        self.assert_gone("containers", box)

    def test_the_removal_at_the_end_outlasts_refusals(self):
        relay = self.relay()
        box = self.container(relay)
        self.engine.rules("container.delete@1: fail 500", "container.delete@2: container removing")
        self.assertEqual(relay.stop().status, 1)
        self.assert_gone("containers", box)

    def test_a_wait_whose_client_left_is_hung_up_on(self):
        relay = self.relay()
        box = self.container(relay, start=True)
        with closing(relay.send("POST", f"/containers/{box}/wait")) as waiting:
            waiting.getresponse().close()
        self.in_flight(relay, "container.logs", "hang", "GET", f"/containers/{box}/logs").close()
        for call in ("container.wait", "container.logs"):
            until(lambda call=call: self.calls(call)[0].get("left"), f"{call} hung up on")


if __name__ == "__main__":
    suite.main()
