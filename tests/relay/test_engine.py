"""What the relay's ledger follows, on a real engine."""

import suite
from real import OnRealEngine
from relayed import OnAnyEngine, survivors


class Ledger(OnAnyEngine, OnRealEngine):
    def test_a_named_volume_left_by_a_refused_create_is_followed(self):
        relay = self.relay()
        volumes = sorted(self.name("volumes") for _ in range(2))
        spec = self.spec(Binds=[f"{volume}:/same" for volume in volumes])
        self.assertGreaterEqual(relay.request("POST", "/containers/create", spec)[0], 400)
        left = [("volume", volume) for volume in volumes if self.exists("volumes", volume)]
        self.assertEqual(survivors(relay.stop().run), left)
        self.assert_gone("volumes", *volumes)

    def test_a_volume_that_was_written_to_is_still_the_programs(self):
        relay = self.relay()
        volume = self.name("volumes")
        box = self.container(relay, {"Cmd": ["touch", "/v/file"]}, True, Binds=[f"{volume}:/v"])
        self.assertEqual(relay.must("POST", f"/containers/{box}/wait")["StatusCode"], 0)
        relay.must("DELETE", f"/containers/{box}")
        self.assertEqual(survivors(relay.stop().run), [("volume", volume)])
        self.assert_gone("volumes", volume)

    def test_a_delete_by_the_start_of_a_name_is_wrong_if_it_takes_a_bystander(self):
        volume = self.make(self.engine, "volumes")
        relay = self.relay()
        relay.request("DELETE", f"/volumes/{volume[:-1]}")
        taken = self.engine.is_podman()
        self.assertEqual(self.exists("volumes", volume), not taken)
        self.assertEqual(relay.stop().verdict == "wrong", taken)

    def test_the_removal_waits_for_no_stop_and_takes_a_sharer_first(self):
        relay = self.relay()
        first = self.container(relay, {"StopTimeout": 600}, True)
        second = self.container(relay, {"StopTimeout": 600}, True, NetworkMode=f"container:{first}")
        self.assertIsNone(relay.stop().run.get("error"))
        self.assert_gone("containers", first, second)

    def test_a_blocked_container_that_has_not_started_holds_its_network_only_on_podman(self):
        relay = self.relay("--fault", "container.delete: fail")
        network = self.make(relay, "networks")
        relay.request("DELETE", f"/containers/{self.container(relay, NetworkMode=network)}")
        fate = "blocked" if self.engine.is_podman() else "leaks"
        self.assertIn(("network", network), survivors(relay.stop().run, fate))


if __name__ == "__main__":
    suite.need_engine()
    suite.main()
