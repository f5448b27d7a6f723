"""Tags, execs, events and pauses, with a fake for the relay's engine."""

import suite
from checked import ChecksOnAnyEngine
from relayed import Relayed
from serving import Server


class Checks(ChecksOnAnyEngine, Relayed):
    other = "other:test"

    def setUp(self):
        absent = [{"name": glob, "missing": True} for glob in ("*-tag-*", "*/*-tag-*")]
        self.engine = self.enterContext(Server(world={"images": absent}))

    def test_a_name_that_could_not_be_looked_up_is_not_removed(self):
        self.engine.rules("image.inspect@2: fail")
        relay = self.relay("--check", "images")
        name = self.tag(relay, self.image)
        self.assertIn("cannot follow, and will not remove", relay.stop().run["error"])
        self.assertIsNotNone(self.id_of(name))

    def test_a_moved_tag_is_removed_if_the_image_that_had_it_has_gone(self):
        name = self.tag(self.engine, self.other)
        relay = self.relay("--check", "images")
        self.tag(relay, self.image, name)
        relay.must("DELETE", f"/images/{self.other}")
        self.assertEqual((relay.stop().status, self.id_of(name)), (1, None))


if __name__ == "__main__":
    suite.main()
