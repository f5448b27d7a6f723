"""Tags, execs, events and pauses: cases that must hold on any engine."""

import http.client
import json

from engine import unique
from fake import Stream
from relayed import survivors


class ChecksOnAnyEngine:
    """Mixed into a Relayed that also has `self.other`, a second image."""

    def id_of(self, name):
        status, image = self.engine.request("GET", f"/images/{name}/json")
        return image["Id"] if status == 200 else None

    def tag(self, via, image, name=None):
        if not name:
            name = f"localhost:5000/{unique('tag')}:1"
            self.addCleanup(self.engine.request, "DELETE", f"/images/{name}")
        repository, _, tag = name.rpartition(":")
        via.must("POST", f"/images/{image}/tag?repo={repository}&tag={tag}")
        return name

    def give_up(self, relay, box, *argv):
        made = relay.must("POST", f"/containers/{box}/exec", {"Cmd": argv, "AttachStdout": True})
        Stream(relay, "POST", f"/exec/{made['Id']}/start", {}).close()

    def test_new_tags_are_removed_and_moved_ones_put_back_checked_or_not(self):
        for options in (("--check", "images"), ()):
            moved, same, dropped = (self.tag(self.engine, self.image) for _ in range(3))
            relay = self.relay(*options)
            new, removed = self.tag(relay, self.image), self.tag(relay, self.image)
            self.tag(relay, self.image, same)
            self.tag(relay, self.other, moved)
            self.tag(relay, self.other, dropped)
            for name in (removed, dropped):
                relay.must("DELETE", f"/images/{name}")
            run = relay.stop().run
            expected = sorted([("image", new), ("image", moved)]) if options else []
            self.assertEqual((survivors(run), run.get("error")), (expected, None))
            self.assertIsNone(self.id_of(new))
            for name in (moved, same, dropped):
                self.assertEqual(self.id_of(name), self.id_of(self.image))

    def test_a_tag_that_another_has_taken_over_or_removed_is_not_the_programs(self):
        relay = self.relay("--check", "images")
        taken, removed = self.tag(relay, self.image), self.tag(relay, self.image)
        self.tag(self.engine, self.other, taken)
        self.engine.must("DELETE", f"/images/{removed}")
        self.assertEqual(relay.stop().verdict, "clean")
        self.assertEqual(self.id_of(taken), self.id_of(self.other))

    def test_an_images_last_name_is_left_and_named(self):
        relay = self.relay("--check", "images")
        image = self.id_of(self.other)
        name = self.tag(relay, self.other)
        self.engine.must("DELETE", f"/images/{self.other}")
        self.addCleanup(self.tag, self.engine, image, f"{self.other}:latest")
        result = relay.stop()
        self.assertEqual((result.status, self.id_of(name)), (2, image))
        self.assertIn(f"left on the engine: image {name}", result.run["error"])

    def test_a_tag_whose_reply_was_lost_is_followed_and_can_be_blocked(self):
        relay = self.relay("--check", "images")
        relay.rules("image.tag: apply, drop", "image.delete: fail")
        name = f"{unique('tag')}:latest"
        self.addCleanup(self.engine.request, "DELETE", f"/images/{name}")
        self.assertRaises(OSError, self.tag, relay, self.image, name)
        relay.request("DELETE", f"/images/{name}")
        self.assertEqual(survivors(relay.stop().run, "blocked"), [("image", name)])
        self.assertIsNone(self.id_of(name))

    def test_only_an_exec_that_was_given_up_and_runs_on_survives(self):
        box = self.container(self.engine, start=True)
        relay = self.relay("--check", "execs")
        self.give_up(relay, box, "sleep", "600")
        self.give_up(relay, box, "true")
        made = relay.must("POST", f"/containers/{box}/exec", {"Cmd": ["sleep", "500"]})
        relay.must("POST", f"/exec/{made['Id']}/start", {"Detach": True})
        self.assertEqual(survivors(relay.stop().run), [("exec", "sleep 600")])

    def test_an_exec_ends_with_its_container_unless_a_checkpoint_saw_it(self):
        relay = self.relay("--check", "execs")
        for expected in ([], [("exec", "sleep 600")]):
            box = self.container(relay, start=True)
            self.give_up(relay, box, "sleep", "600")
            relay.control("GET", "checkpoint" if expected else "verdict")
            relay.must("DELETE", f"/containers/{box}?force=1")
            self.assertEqual(survivors(relay.verdict()), expected)

    def test_a_step_pauses_only_the_programs_own_container(self):
        other = self.container(self.engine, start=True)
        relay = self.relay("--fault", "container.inspect: container pause")
        own, unstarted = self.container(relay, start=True), self.container(relay)
        states = [
            relay.must("GET", f"/containers/{box}/json")["State"]["Status"]
            for box in (own, own, unstarted, other)
        ]
        self.assertEqual(states, ["paused", "paused", "created", "running"])
        self.assertEqual(relay.stop().status, 1)
        self.assert_gone("containers", own)

    def test_only_a_client_that_subscribes_again_sees_an_event_after_a_cut(self):
        relay = self.relay("--fault", "system.events@1: stream cut", "--fault", "*: stream cut")
        name = self.name("volumes")
        path = "/events?filters=" + json.dumps({"volume": [name]}, separators=(",", ":"))
        first, second = Stream(relay, "GET", path), Stream(relay, "GET", path + "&since=1")
        self.addCleanup(second.close)
        self.make(relay, "volumes", Name=name)
        with self.assertRaises(http.client.IncompleteRead) as broken:
            first.rest()
        self.assertEqual((first.status, broken.exception.partial), (200, b""))
        self.assertEqual(json.loads(second.file.readline())["Action"], "create")
