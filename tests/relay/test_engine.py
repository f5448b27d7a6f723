"""What the relay's ledger follows, on a real engine."""

import suite
from real import OnRealEngine
from relayed import OnAnyEngine, survivors


class Ledger(OnAnyEngine, OnRealEngine):
    def test_a_named_volume_left_by_a_refused_create_is_followed(self):
        relay = self.relay()
        volume = self.name("volumes")
        spec = self.spec(Binds=[f"{volume}:/same", f"{volume}:/same"])
        self.assertGreaterEqual(relay.request("POST", "/containers/create", spec)[0], 400)
        left = [("volume", volume)] if self.exists("volumes", volume) else []
        self.assertEqual(survivors(relay.stop().run), left)
        self.assert_gone("volumes", volume)

    def test_a_volume_that_was_written_to_is_still_the_programs(self):
        relay = self.relay()
        volume = self.name("volumes")
        box = self.container(relay, {"Cmd": ["touch", "/v/file"]}, True, Binds=[f"{volume}:/v"])
        self.assertEqual(relay.must("POST", f"/containers/{box}/wait")["StatusCode"], 0)
        relay.must("DELETE", f"/containers/{box}")
        self.assertEqual(survivors(relay.stop().run), [("volume", volume)])
        self.assert_gone("volumes", volume)


if __name__ == "__main__":
    suite.need_engine()
    suite.main()
